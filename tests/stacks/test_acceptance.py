"""Reading and marking the acceptance tests."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.stacks import acceptance
from engine.stacks.acceptance import inspect_acceptance, with_expected_failures
from engine.stacks.plan import Plan

PLAN = Plan.model_validate(
    {
        "kind": "python",
        "title": "Sums",
        "requirements": [{"id": "R1", "text": "It adds."}],
        "files": [{"path": "sums/core.py", "purpose": ""}, {"path": "page.html", "purpose": ""}],
        "entry": {"style": "library", "module": "sums"},
    }
)
HELPERS = "def check(n):\n    assert n\n\ndef idle():\n    idle()\n\n"
TESTS = '''"""Sums."""
from __future__ import annotations
import os

def test_r1(): assert os.name

class TestMore:
    @mark
    def test_r1_more(self):
        assert os.name

def test_r12_other():
    assert os.name
'''


def findings_for(body):
    text = f"{HELPERS}def test_r1_adds():\n    " + body.replace("\n", "\n    ")
    return [finding.message for finding in inspect_acceptance(text, PLAN)]


def test_tests_are_grouped_by_requirement():
    grouped = acceptance.tests_by_requirement("\ufeff" + TESTS.replace("\n", "\r\n"))
    assert grouped == {"R1": ["test_r1", "test_r1_more"], "R12": ["test_r12_other"]}
    assert acceptance.tests_by_requirement("def test_r1(:") == {}


@pytest.mark.parametrize(
    "body",
    [
        "assert add(1, 2) == 3",
        "with pytest.raises(ValueError):\n    add(1, None)",
        "expect(page.get_by_text('3')).not_to_be_visible()",
        "check(add(1, 2))",
        "printer.assert_called_once()",
        "found = False\nfor n in sums():\n    found = True\nassert found",
        "try:\n    add()\nexcept TypeError:\n    return\nassert False",
        "player.skip()\nassert player.track == 2",
        "assert 'Sums' in (tmp_path / 'page.html').read_text()",
        "assert add(*(Path(__file__).parent / 'numbers.csv').read_text()) == 3",
    ],
)
def test_a_sound_test_has_no_findings(body):
    assert findings_for(body) == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("add(1, 2)", "asserts nothing"),
        ("assert True", "asserts nothing"),
        ("assert False", "asserts nothing"),
        ("assert 1 + 1 == 2", "asserts nothing"),
        ("ok = True\nassert ok", "asserts nothing"),
        ("n = add(1, 2)\nassert n == n", "asserts nothing"),
        ("assert add(1, 2) == 3 or True", "asserts nothing"),
        ("assert (add(1, 2) == 3, 'wrong')", "asserts nothing"),
        ("expect(page.get_by_text('3')).to_be_visible", "asserts nothing"),
        ("try:\n    assert add(1, 2) == 3\nexcept Exception:\n    pass", "asserts nothing"),
        ("idle()", "asserts nothing"),
        ("pytest.skip('later')\nassert add(1, 2)", "may not be skipped"),
        ("assert pytest.importorskip('sums')", "may not be skipped"),
        ("assert 'def add' in inspect.getsource(sums)", "source text"),
        ("assert 'def add' in open('sums/core.py').read()", "source text"),
        ("path = ROOT / 'sums' / 'core.py'\nassert '+' in path.read_text()", "source text"),
        ("assert '+' in Path(sums.__file__).read_text()", "source text"),
        ("assert add(1, 2) ==", "not valid Python"),
        ("assert add()\nbreak", "not valid Python"),
    ],
)
def test_a_test_that_could_prove_nothing_is_refused(body, words):
    [message] = findings_for(body)
    assert words in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "R1 has no test"),
        ("def test_r1(): assert a\ndef test_r2(): assert a", "test_r2 is for no requirement"),
        ("def test_r1(): assert a\ndef test_r1(): assert b", "defined twice"),
        ("async def test_r1(): assert a", "is async"),
        ("@pytest.mark.xfail\ndef test_r1(): assert a", "expected to fail"),
        ("\0", "not valid Python"),
    ],
)
def test_a_file_that_would_leave_a_requirement_untested_is_refused(text, words):
    [finding] = inspect_acceptance(text, PLAN)
    assert words in finding.message


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=20), st.sampled_from(["\n", "\r\n"]))
def test_marking_keeps_the_tests_and_any_reason_stays_text(reason, end):
    text = TESTS.replace("\n", end)
    reasons = {"test_r1": reason, "tests/test_acceptance.py::TestMore::test_r1_more[a::b]": reason}
    marked = with_expected_failures(text, reasons)
    assert with_expected_failures(marked, reasons) == marked
    added = [line for line in marked.split(end) if line not in text.split(end)]
    assert [line.partition("(")[0] for line in added] == [
        "import pytest",
        "@pytest.mark.xfail",
        "    @pytest.mark.xfail",
    ]
    assert isinstance(ast.parse(added[1][1:]).body[0].value.keywords[0].value, ast.Constant)
    assert acceptance.tests_by_requirement(marked) == acceptance.tests_by_requirement(text)
    assert with_expected_failures(text, {"test_r9": reason}) == text
