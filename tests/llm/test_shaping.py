import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.llm.shaping import answer_of, json_of, strict_schema

VALUES = st.recursive(
    st.none() | st.integers() | st.text() | st.just("```"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("<think>a.py: draft</think>\n\na.py: final", "a.py: final"),
        ("\ufeff\n<think>one</think><thinking>two</thinking>Hi 🌍", "Hi 🌍"),
        ("<think>never closed", ""),
        ('TAG = "<think>x</think>"', 'TAG = "<think>x</think>"'),
        ('<think>notes</think>END = "</think>"', 'END = "</think>"'),
        ("    indented\n", "    indented\n"),
        ("half \ud83c", "half \ufffd"),
    ],
)
def test_only_leading_reasoning_is_removed(reply, answer):
    assert answer_of(reply) == answer


@given(
    st.dictionaries(st.text(), VALUES, max_size=3),
    st.sampled_from(["", "```json\n", "Sure, with {braces}: ", "Here:\n```\n"]),
    st.sampled_from(["", "\n```", "\n```\nMore? {Ask}"]),
    st.sampled_from([None, 2]),
)
def test_json_is_found_intact_in_fences_and_prose(value, before, after, indent):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    assert json_of(before + text + after) == text


@pytest.mark.parametrize("faulty", ['{"a": {"b": 1} "c": 2}', '{"a": {"b": 1}, "c": "cut'])
def test_faulty_json_is_neither_mended_nor_swapped_for_a_part(faulty):
    assert json_of(f"The plan: {faulty}") == faulty


def test_fields_named_like_schema_keywords_survive():
    fields = {"default": {"type": "string", "default": ""}, "const": {"type": "integer"}}
    assert strict_schema({"properties": fields})["properties"] == {
        "default": {"type": "string"},
        "const": {"type": "integer"},
    }
