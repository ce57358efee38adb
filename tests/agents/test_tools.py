"""The tools that work in memory, and what all tools share."""

import json
import threading
from contextlib import ExitStack

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.agents.tools import NAMES, open_bench, reading, specs
from engine.agents.tools.catalogue import arguments_of
from engine.agents.tools.leftovers import is_authored, is_runtime_file
from engine.agents.tools.observation import (
    MAX_OUTPUT,
    Mistake,
    steady,
    trimmed,
    without_library_frames,
)
from engine.agents.workspace import Workspace
from engine.core.cancel import CancelToken
from engine.core.errors import Cancelled, MissingToolError, SandboxError
from engine.core.report import Finding
from engine.core.tree import File
from engine.llm.protocol import ToolCall

FILES = {
    "shop/cart.py": b"def total(prices):\n    return sum(prices)\n\n\ndef size(x):\n    return 0\n",
    "shop/web/page.js": b"const total = 1;\n",
    "shop/saved.py": b"\xef\xbb\xbfA = 1\r\nB = 2\r\n",
    "shop/logo.png": b"\x89PNG\0\xff",
    "main.py": b"",
    "tests/test_acceptance.py": b"def test_r1():\n    assert total\n",
}


def lint(path, tree):
    lines = tree[path].data.split(b"\n")
    return [
        Finding(path=path, line=number, message="broken")
        for number, line in enumerate(lines, 1)
        if b"BROKEN" in line
    ]


def call(name, **arguments):
    return ToolCall(id="1", name=name, arguments=arguments)


def no_machine():
    raise AssertionError("nothing had to be executed")


@pytest.fixture
def workspace():
    return Workspace(
        {path: File(data) for path, data in FILES.items()},
        may_write=lambda path: not path.startswith("tests/"),
        objection=lambda path, old, new, tree: "No elisions." if "as before" in new else None,
    )


@pytest.fixture
def bench_with(workspace, settings):
    with ExitStack() as stack:
        yield lambda machine=no_machine, cancel=None: stack.enter_context(
            open_bench(
                workspace,
                machine=machine,
                lint=lint,
                settings=settings,
                cancel=cancel or CancelToken(),
            )
        )


@pytest.fixture
def use(bench_with):
    bench = bench_with()
    return lambda name, **arguments: bench.use(call(name, **arguments))


def test_the_specs_are_small_and_plain():
    every = specs(NAMES)
    compact = json.dumps([spec.model_dump() for spec in every], separators=(",", ":"))
    assert len(every) == 14
    assert len(compact) / 4 < 700
    for spec in every:
        # No provider refuses these keywords, and Gemini wants at least one property.
        assert set(spec.parameters) <= {"type", "properties", "required"}
        properties = spec.parameters["properties"]
        assert properties and set(spec.parameters.get("required", ())) <= set(properties)
        assert all(p in ({"type": "string"}, {"type": "integer"}) for p in properties.values())
    assert [spec.name for spec in specs(["grep", "view"])] == ["grep", "view"]


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        (call("delete", path="main.py"), "no tool 'delete'"),
        (call("view"), "Missing argument: path. Call view(path, start?, end?)."),
        (call("view", file="main.py"), "Unknown argument: file"),
        (call("view", path="main.py", start="top"), "start must be a whole number"),
        (call("write", path="a.py", text=["x"]), "text must be a string"),
        (call("write", path="a.py", text="\0"), "NUL"),
        (call("shell", command="  "), "Missing argument: command"),
        (call("finish"), "Missing argument: summary"),
        (call("dispute", test="test_r1"), "Missing argument: reason"),
        (ToolCall(id="1", name="think", arguments={}, problem="Bad JSON"), "Bad JSON. Call think"),
        (call("view", path="cart.py"), "Did you mean shop/cart.py?"),
        (call("view", path="/etc/hosts"), "has no file"),
        (call("view", path="shop/logo.png"), "not UTF-8 text"),
        (call("view", path="shop/cart.py", start=40), "lines 1 to 6"),
        (call("write", path="../out.py", text="x"), "not a usable file path"),
        (call("write", path="", text="x"), "not a usable file path"),
        (call("write", path="tests/test_acceptance.py", text=""), "not yours"),
        (call("write", path="shop/../tests/x.py", text=""), "not yours"),
        (call("write", path="main.py", text="# as before"), "No elisions."),
        (call("replace", path="shop/cart.py", search="return", replacement="x"), "2 times"),
        (call("replace", path="shop/cart.py", search="max(a)", replacement="y"), "is not in"),
        (call("replace", path="gone.py", search="a", replacement="b"), "has no file"),
        (call("grep", pattern="total("), "no regular expression"),
        (call("grep", pattern="a{99999999999999999999}"), "no regular expression"),
        (call("glob", pattern="{a,b}" * 30), "too many alternatives"),
    ],
)
def test_a_mistake_is_told_and_changes_nothing(bench_with, workspace, wrong, advice):
    seen = bench_with().use(wrong)
    assert seen.failed and advice in seen.text
    assert not workspace.changed


awkward_text = st.text("a1.- é\n\r\t\0\x1b[]m\x07\x9b", max_size=30)
json_values = awkward_text | st.sampled_from([None, True, -1, 10**30, 2.0, 2.5, [], {"a": [1]}])


@given(st.data())
def test_any_arguments_are_typed_or_a_mistake(data):
    (spec,) = specs([data.draw(st.sampled_from(NAMES))])
    properties = spec.parameters["properties"]
    given_ = data.draw(st.dictionaries(st.sampled_from(list(properties)), json_values))
    try:
        arguments = arguments_of(ToolCall(id="1", name=spec.name, arguments=given_))
    except Mistake as mistake:
        assert str(mistake).endswith(".")
    else:
        assert set(spec.parameters.get("required", ())) <= set(arguments)
        for key, value in arguments.items():
            assert type(value) is {"string": str, "integer": int}[properties[key]["type"]]


def test_the_loops_own_tools_are_only_acknowledged(use):
    assert not use("think", thought="First the cart.").failed
    assert not use("finish", summary="Done.").failed
    assert not use("dispute", test="test_r1", reason="It contradicts R1.").failed


def test_view(use):
    assert use("view", path="/project/shop/cart.py", start="5", end=99.0).text == (
        "5\tdef size(x):\n6\t    return 0"
    )
    assert use("view", path="./shop/saved.py", start=None).text == "1\tA = 1\n2\tB = 2"
    assert use("view", path="main.py").text == "main.py is empty."
    assert use("view", path=".").text.split() == sorted(FILES)
    assert use("view", path="shop/web/").text == "shop/web/page.js"


def test_a_long_file_is_paged_and_a_large_folder_is_folded(use, workspace):
    workspace.write({"long.py": "".join(f"line_{n} = {n}\n" for n in range(1, 1001))})
    *lines, hint = use("view", path="long.py").text.split("\n")
    assert hint == f"[1000 lines in all. Go on with start={len(lines) + 1}.]"
    assert lines[-1] == f"{len(lines)}\tline_{len(lines)} = {len(lines)}"
    workspace.tree |= {f"data/many/item_{n}.json": File(b"") for n in range(400)}
    assert {"data/many/", "shop/cart.py"} <= set(use("view", path="").text.split())


def test_edits_report_findings_at_once(use, workspace):
    assert use("write", path="shop/tax.py", text="RATE = 2\n").text == "Wrote shop/tax.py."
    assert "already" in use("write", path="shop/tax.py", text="RATE = 2\n").text
    seen = use("replace", path="shop/cart.py", search="return 0", replacement="return BROKEN")
    assert seen.text == "Edited shop/cart.py. It has errors:\nshop/cart.py:6: broken"
    assert workspace.changed == {"shop/tax.py", "shop/cart.py"}
    assert use("lint").text == use("lint", path="shop").text == "shop/cart.py:6: broken"
    assert use("lint", path="shop/tax.py").text == "No findings."


def test_a_file_keeps_its_mark_and_line_ends(use, workspace):
    use("replace", path="shop/saved.py", search="A = 1\nB = 2", replacement="A = 1\nB = 3")
    assert workspace.tree["shop/saved.py"].data == b"\xef\xbb\xbfA = 1\r\nB = 3\r\n"


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.js", "shop/web/page.js"),
        ("shop/*.py", "shop/cart.py shop/saved.py"),
        ("**/m*.py", "main.py"),
        ("./shop/**/*.{js,png}", "shop/logo.png shop/web/page.js"),
        ("tests/**", "tests/test_acceptance.py"),
        ("**/" * 100 + "*a" * 50, "No file matches."),
    ],
)
def test_glob(use, pattern, found):
    assert use("glob", pattern=pattern).text.split() == found.split()


def test_grep(use, workspace):
    assert use("grep", pattern=r"\btotal\b", path="shop").text == (
        "shop/cart.py:1:def total(prices):\nshop/web/page.js:1:const total = 1;"
    )
    assert use("grep", pattern="^A = 1$", path="*.py").text == "shop/saved.py:1:A = 1"
    assert use("grep", pattern="PNG").text == "No line matches."
    workspace.write({"wide.js": "x" * 5000 + "needle" + "x" * 5000, "tall.py": "hay\n" * 900})
    wide = use("grep", pattern="needle").text
    assert "needle" in wide and len(wide) < 250
    assert "900 matches in all" in use("grep", pattern="hay").text


def test_a_pattern_that_never_ends_is_given_up(use, workspace, monkeypatch):
    monkeypatch.setattr(reading, "GREP_SECONDS", 0.2)
    workspace.write({"a.txt": "a" * 80 + "!"})
    seen = use("grep", pattern="(a+)+$")
    assert seen.failed and "too long" in seen.text


def test_a_pattern_does_not_outlive_a_cancel(bench_with, workspace, monkeypatch):
    monkeypatch.setattr(reading, "GREP_SECONDS", 3600)
    workspace.write({"a.txt": "a" * 80 + "!"})
    cancel, before = CancelToken(), set(psutil.Process().children())
    threading.Timer(0.2, cancel.cancel).start()
    with pytest.raises(Cancelled):
        bench_with(cancel=cancel).use(call("grep", pattern="(a+)+$"))
    assert set(psutil.Process().children()) <= before


def test_with_no_sandbox_the_executing_tools_say_so(bench_with):
    asked = []

    def machine():
        asked.append(1)
        raise MissingToolError("Install bubblewrap.")

    bench = bench_with(machine)
    for wanted in (call("shell", command="ls"), call("serve"), call("browser", action="open")):
        seen = bench.use(wanted)
        assert seen.failed and "Install bubblewrap." in seen.text
    assert asked == [1]
    assert not bench.use(call("view", path="main.py")).failed


def test_a_broken_sandbox_is_not_the_models_mistake(bench_with):
    def machine():
        raise SandboxError("The disk is full.")

    with pytest.raises(SandboxError):
        bench_with(machine).use(call("python", code="1"))


@given(st.lists(awkward_text, min_size=1, max_size=8), st.integers(1, 400))
def test_any_output_becomes_short_and_printable(pieces, times):
    text = trimmed(steady("\n".join(pieces * times)))
    assert len(text) <= MAX_OUTPUT
    assert not [c for c in text if c not in "\n\t" and (c < " " or "\x7f" <= c <= "\x9f")]


def test_output_is_the_same_from_run_to_run():
    raw = "10%\r100%\r\n\x1b[31m1 failed, 2 passed in 0.31s\x1b[0m\n<Cart at 0x7f3a9c0d1e50>"
    assert steady(raw) == "100%\n1 failed, 2 passed\n<Cart at 0x…>"


def test_a_servers_traceback_keeps_the_projects_frames():
    library = '  File "/project/.venv/lib/site-packages/web/app.py", line 9, in go\n    go()\n'
    own = '  File "/project/api.py", line 6, in add\n    item["price"]\n'
    log = without_library_frames(f"Traceback:\n{library * 40}{own}{library}KeyError")
    assert log == f"Traceback:\n  [frames of libraries]\n{own}{library}KeyError"


def test_names_that_only_look_like_leftovers():
    for path in ("shop/db.py", "shop/cache/store.py", "shop/output.py", "logger.py", "template.py"):
        assert not is_runtime_file(path) and is_authored(path, "x = 1", typed="")
