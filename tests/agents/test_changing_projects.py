import json
from dataclasses import replace

import pytest

from engine.agents.changing import Asked, change_project
from engine.agents.planner.draft import PythonDraft
from engine.agents.planner.mend import mended
from engine.agents.repair import repair
from engine.agents.tasks import no_machine
from engine.core.brief import Brief
from engine.core.report import Check, Finding, Report
from engine.core.settings import Settings
from engine.core.tree import File
from engine.llm import estimate_tokens
from engine.stacks.plan import ACCEPTANCE_PATH
from engine.stacks.python.frame import COMMANDS, integrate
from tests import tally
from tests.agents.scripted import crew_of
from tests.tally import edit, file

BRIEF = Brief(description=tally.BRIEF, kind="python")
PLAN, _ = mended(PythonDraft.model_validate(tally.PLAN), BRIEF, "python")
CORE, MAIN = "tally/core.py", "tally/__main__.py"
MINE = f"# Mine: keep this.\n{tally.CORE}"
LARGEST = "\n\ndef largest(numbers: list[float]) -> float:\n    return max(numbers)\n"


def files(texts, origin="user"):
    return {
        p: File(t if isinstance(t, bytes) else t.encode(), origin=origin) for p, t in texts.items()
    }


TREE = integrate(
    PLAN, files({CORE: MINE}) | files({MAIN: tally.MAIN, ACCEPTANCE_PATH: tally.TESTS}, "agent")
)


def changed(request, *replies, plan=PLAN, tree=TREE, locked=(), details="", **profile):
    """The planner, then the writer, then QA."""
    texts = [json.dumps({"summary": "Done.", **r}) if isinstance(r, dict) else r for r in replies]
    crew = replace(crew_of(*texts, **profile), settings=Settings(parallel_calls=1))
    new, result = change_project(Asked(BRIEF, request, details), plan, tree, crew, locked)
    assert len(crew.model.calls) == len(replies)
    return new, result, crew.model


def test_a_new_file_package_and_requirement_with_its_test():
    entry = {"purpose": "Extremes.", "interface": "largest(numbers) -> float"}
    need = {"text": "It finds it.", "quote": "the largest", "met_by": ["tally/ends.py:largest"]}
    answer = {"do": "Write it.", "files": [CORE], "requirements": {"R3": need}}
    answer["design"] = {"files": {"tally/ends.py": entry}, "packages": ["rich"]}
    test = "from tally.ends import largest\n\n\ndef test_r3():\n    assert largest([1, 2]) == 2\n"
    plan, result, model = changed(
        "find the largest",
        answer,
        file("tally/ends.py", LARGEST.lstrip()),
        file("tests/test_new.py", test),
    )
    assert (plan.files[:2], plan.requirements[:2]) == (PLAN.files, PLAN.requirements)
    assert (plan.packages, plan.requirements[2].quote) == (("rich",), "the largest")
    assert result.changes.keys() == {"tally/ends.py", ACCEPTANCE_PATH}
    tests = result.changes[ACCEPTANCE_PATH]
    assert tests.replace("from tally.ends import largest\n", "").startswith(tally.TESTS)
    assert "# Mine" in model.prompt(1) and "# Mine" not in model.prompt(2)


def test_a_rename_opens_only_the_tests_that_use_the_name():
    interface = "total(numbers) -> float; average(numbers) -> float"
    answer = {"do": "Rename it.", "design": {"files": {CORE: {"interface": interface}}}}
    answer["requirements"] = {"R2": {"met_by": [f"{CORE}:average"]}}
    _, result, model = changed(
        "call mean average",
        answer,
        edit(CORE, "def mean(", "def average("),
        edit(ACCEPTANCE_PATH, "import mean,", "import average,")
        + edit(ACCEPTANCE_PATH, "assert mean(", "assert average("),
    )
    assert result.changes == {
        CORE: MINE.replace("mean", "average"),
        ACCEPTANCE_PATH: tally.TESTS.replace("mean", "average"),
    }
    assert "test_r1" not in model.prompt(2)


def test_a_file_that_leaves_the_plan_is_deleted_unless_a_requirement_needs_it():
    extra = PLAN.files[0].model_copy(update={"path": "tally/old.py", "interface": ""})
    plan = PLAN.model_copy(update={"files": (*PLAN.files, extra)})
    tree = TREE | files({"tally/old.py": "X = 1\n"})
    answers = ({"design": {"files": {path: None}}} for path in (CORE, "tally/old.py"))
    new, result, model = changed("drop old", *answers, plan=plan, tree=tree)
    assert "deletes the code of R1, R2" in model.prompt(1)
    assert (new, result.changes) == (PLAN, {"tally/old.py": None})


@pytest.mark.parametrize(
    "replies",
    [({},), ({"cannot": True},), ({"do": "Tidy.", "files": [CORE]}, file(CORE, MINE) + "Done.")],
)
def test_a_change_that_changes_nothing_says_so(replies):
    plan, result, _ = changed("tidy up", *replies)
    assert (plan, result.changes, result.summary) == (PLAN, {}, "Done.")


def test_of_2000_imported_files_only_the_relevant_are_sent():
    texts = {
        f"pkg/part{n // 50}/m{n}.py": f"def f{n}():\n    return {n}\n" * 9 for n in range(2000)
    }
    texts |= {"uv.lock": "greeting\n" * 30_000, "logo.png": b"\x89PNG\0greeting"}
    filler = "".join(f"VALUE_{n} = {n}\n" for n in range(600))
    texts["lib/words.py"] = f'{filler}GREETING = "Hello"\n{filler.lower()}'
    reply = edit("lib/words.py", '"Hello"', '"Hi"')
    plan, result, model = changed("make the greeting Hi", reply, plan=None, tree=files(texts))
    assert plan is None and result.changes == {
        "lib/words.py": texts["lib/words.py"].replace("Hello", "Hi")
    }
    assert 'GREETING = "Hello"' in model.prompt(0) and "uv.lock" not in model.prompt(0)
    assert estimate_tokens(model.prompt(0)) < model.window * 0.6


def test_an_imported_site_gets_edits_new_files_and_deletions_and_keeps_its_line_ends():
    page = "\ufeff<!doctype html>\r\n<title>Old</title>\r\n<center>Hi</center>\r\n"
    tree = files({"www/index.html": page, "www/old.css": "p {}\n"})
    reply = edit("www/index.html", "Old", "New") + file("www/new.css", "a {}\n")
    _, result, _ = changed("retitle", f'{reply}<delete path="www/old.css"/>', plan=None, tree=tree)
    assert result.changes == {
        "www/index.html": page.replace("Old", "New"),
        "www/new.css": "a {}\n",
        "www/old.css": None,
    }


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (edit("locked.py", "X = 1", "X = 2"), "locked"),
        ('<delete path="locked.py"/>', "locked"),
        (file("core.py", tally.CORE + LARGEST), "# Mine"),
        (edit("latin.py", "X = 1", "X = 2"), "not UTF-8"),
        (file("conftest.py", "X = 1\n"), "not yours"),
        (edit("tests/test_core.py", "== 2", "== 1"), "must stay as they are"),
        ('<delete path="tests/test_core.py"/>', "cannot be deleted"),
    ],
)
def test_what_is_refused_in_an_imported_project(reply, reason):
    texts = {"core.py": MINE, "locked.py": "X = 1\n", "latin.py": b"# caf\xe9\nX = 1\n"}
    tree = files(texts | {"tests/test_core.py": "def test_it():\n    assert 1 == 2\n"})
    options = {"plan": None, "tree": tree, "locked": {"locked.py"}, "details": "test_it fails"}
    _, result, model = changed("fix this", reply, "I cannot.", **options)
    assert reason in model.calls[1]["messages"][-1].text and not result.changes


def test_repair_respects_locks():
    check = Check(
        name="tests", title="Tests", status="failed", findings=[Finding(path=CORE, message="No.")]
    )
    crew = crew_of(*[edit(CORE, "/ len(numbers)", "/ 2")] * 12)
    rest = {"earlier": [], "patterns": [], "invented": set(), "machine": no_machine}
    report = Report(checks=[check], commands=COMMANDS)
    result = repair(BRIEF, PLAN, TREE, report, crew, number=1, locked={CORE}, **rest)
    assert not result.changes and f"{CORE} is locked" in crew.model.prompt(1)


def fenced(text):
    return f"```python\n{text}```"


@pytest.mark.parametrize(
    "lossy", [tally.CORE + LARGEST, MINE.partition("\n\ndef mean")[0] + LARGEST]
)
def test_the_small_model_rewrites_one_file_and_loses_nothing(lossy):
    replies = (f"The file to change is {CORE}", fenced(lossy), fenced(MINE + LARGEST))
    plan, result, _ = changed("find the largest", *replies, grammar=True)
    assert result.changes == {CORE: MINE + LARGEST}
    assert (plan.requirements[-1].text, plan.requirements[-1].met_by) == ("find the largest", ())


@pytest.mark.parametrize(("locked", "why"), [((), "too long"), ({"app.py"}, "locked")])
def test_the_small_model_says_what_it_cannot_rewrite(locked, why):
    tree = files({"app.py": tally.CORE * 40})
    _, result, _ = changed("speed up", plan=None, tree=tree, locked=locked, grammar=True)
    assert not result.changes and why in result.summary
