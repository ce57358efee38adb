import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.tree import File
from engine.verify.findings import MAX_MESSAGE, ending, findings_in

PAGE, MODULE = "app/frontend/src/a.tsx", "app/backend/server/a.py"
TREE = dict.fromkeys([PAGE, MODULE], File(b""))
TRACEBACK = """\
Traceback (most recent call last):
  File "/project/app/backend/server/a.py", line 4, in outer
    inner()
  File "/project/app/backend/../backend/server/a.py", line 9, in inner
    json.loads("")
  File "/usr/lib/python3/json/decoder.py", line 355, in raw_decode
    raise JSONDecodeError
json.JSONDecodeError: Expecting value
INFO: shutting down
"""


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ("src/a.tsx(3,5): error TS2322: No.", [f"{PAGE}:3: error TS2322: No."]),
        (
            f"{MODULE}:7:1: warning[x] One\nFound 1 diagnostic\nsrc/a.tsx(1,1): error Three",
            [f"{MODULE}:7: warning[x] One", f"{PAGE}:1: error Three"],
        ),
        (TRACEBACK, [f"{MODULE}:9: json.JSONDecodeError: Expecting value"]),
        (
            "\x1b[31mBad\x1b[0m [ src/a.tsx:12:3 ]\n    at build (node_modules/v/x.js:1:2)\n",
            [f"{PAGE}:12: Bad [ src/a.tsx:12:3 ]"],
        ),
        ("cannot import from src/a.tsx", [f"{PAGE}: cannot import from src/a.tsx"]),
        ("other.py:3:1: error elsewhere", ["other.py:3:1: error elsewhere"]),
        (" \n", []),
    ],
    ids=["tsc", "several", "traceback", "vite", "no line", "not ours", "silence"],
)
def test_findings_point_into_the_project(output, found):
    assert [str(finding) for finding in findings_in(output, TREE)] == found


FEATURE = "app/backend/server/features/pay.py"


@pytest.mark.parametrize(
    ("frames", "error", "found"),
    [
        ([FEATURE, MODULE], "KeyError: 1", f"{FEATURE}:1: KeyError: 1"),
        ([MODULE], "ValidationError: 1 error\ntotal\n  Field required", "total\n  Field required"),
        ([MODULE], "ImportError: no 'pay' in 'server.features.pay'", f"{FEATURE}: ImportError"),
    ],
    ids=["called the frame", "several lines", "lacks its function"],
)
def test_a_crash_is_put_down_to_the_feature_and_told_in_full(frames, error, found):
    lines = "".join(f'  File "/project/{path}", line 1, in f\n' for path in frames)
    output = f"Traceback (most recent call last):\n{lines}{error}\nINFO: later\n"
    (finding,) = findings_in(output, {**TREE, FEATURE: File(b"")})
    assert found in str(finding)
    assert "later" not in finding.message


def test_long_output_keeps_its_last_whole_lines():
    assert ending("first line\nsecond line\nlast", 20) == "…\nsecond line\nlast"


PIECES = [*TRACEBACK.splitlines(), PAGE, "src/a.tsx", ":3", "(4,5)", ": error", "\n", "x" * 999]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30).map("".join))
def test_any_output_gives_short_findings_at_real_paths(output):
    for finding in findings_in(output, TREE):
        assert finding.path in (None, *TREE)
        assert len(finding.message) <= MAX_MESSAGE
        assert "\x1b" not in finding.message
