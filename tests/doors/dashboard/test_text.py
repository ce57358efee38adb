import pytest

from pages.parts.text import shortened


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("Staff manage tickets", "Staff manage tickets"),
        ("Staff fix tickets. Each has a cost", "Staff fix tickets…"),
        ("Staff manage all equipment", "Staff manage all…"),
        ("A " + "客户" * 20, "A " + "客户" * 8 + "客…"),
    ],
)
def test_a_long_text_is_cut_at_a_word_where_one_ends_nearby(text, short):
    assert shortened(text, 20) == short
