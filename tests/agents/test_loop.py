"""The agent loop, with a scripted model: what it writes, what it refuses, and when it stops."""

import json
from dataclasses import replace

import pytest

from engine.agents.planner import make_plan
from engine.agents.repair import repair
from engine.agents.writing import write_project
from engine.core.brief import Brief
from engine.core.errors import MissingToolError, ReplyError
from engine.core.report import Check, Commands, Finding, Report
from engine.core.tree import File
from engine.llm import Message, Turn
from tests.agents.scripted import Journal, ScriptedModel, crew_of
from tests.tally import BRIEF, CORE, MAIN, PLAN, TESTS, WRONG_CORE, edit, file

NO_TESTS = Brief(description=BRIEF, kind="python", test=False)
FIX = edit("tally/core.py", "    return sum(numbers) / 2", "    return sum(numbers) / len(numbers)")
MAIN_FILE = file("tally/__main__.py", MAIN)


def planned(**changes):
    model = ScriptedModel([json.dumps(PLAN | changes)])
    return make_plan(NO_TESTS, "python", model, Journal())


def write(*replies, plan=None):
    crew = crew_of(*replies)
    files = write_project(NO_TESTS, plan or planned(), {}, crew)
    return {path: entry.data.decode() for path, entry in files.items()}, crew


def no_machine():
    raise MissingToolError("There is no sandbox.")


def mend(*replies, files=None, crew=None, **profile):
    crew = crew or crew_of(*replies, **profile)
    texts = {"tally/core.py": WRONG_CORE, "tally/__main__.py": MAIN, **(files or {})}
    tree = {path: File(text.encode(), origin="agent") for path, text in texts.items()}
    tree |= {"tests/test_acceptance.py": File(TESTS.encode()), "requirements.txt": File(b"")}
    finding = Finding(path="tally/core.py", line=6, message="test_r2_averages: assert 4.5 == 3")
    report = Report(
        checks=[Check(name="tests", title="", status="failed", findings=[finding])],
        commands=Commands(setup="", start="", test=""),
    )
    options = {"number": 1, "earlier": [], "patterns": [], "invented": {"magic_means"}}
    return repair(NO_TESTS, planned(), tree, report, crew, machine=no_machine, **options), crew


def cut_off(text):
    return Turn(message=Message(role="assistant", text=text), cut_off=True)


def test_a_writer_gets_the_interface_of_what_it_imports_and_not_its_body():
    files, crew = write(file("tally/core.py", CORE), MAIN_FILE)
    assert files == {"tally/core.py": CORE, "tally/__main__.py": MAIN}
    assert "main() prints" not in crew.model.prompt(0)
    assert "def mean(numbers: list[float])" in crew.model.prompt(1)
    assert "len(numbers)" not in crew.model.prompt(1)


@pytest.mark.parametrize(
    ("faulty", "told"),
    [
        (CORE.replace("return sum(numbers)\n", "# TODO\n    pass\n"), "total"),
        (CORE + "assert 1 &lt; 2\n", "tally/core.py:7"),
        (CORE.replace("def mean", "def average"), "named mean"),
        ("from tally.missing import x\n" + CORE + "print(x)\n", "tally.missing"),
        (CORE + "# ... rest of the code unchanged\n", "stands in for code"),
    ],
    ids=["stub", "escaped", "planned name", "import", "elision"],
)
def test_a_file_is_checked_as_it_arrives_and_mended_at_once(faulty, told):
    files, crew = write(file("tally/core.py", faulty), file("tally/core.py", CORE), MAIN_FILE)
    assert files["tally/core.py"] == CORE
    assert told in crew.model.calls[1]["messages"][-1].text


def test_a_cut_off_reply_is_continued_and_joined_once():
    whole = file("tally/core.py", CORE)
    rows = whole.splitlines(keepends=True)
    files, _ = write(cut_off("".join(rows[:6]) + "    return su"), "".join(rows[4:]), MAIN_FILE)
    assert files["tally/core.py"] == CORE


def test_what_is_still_cut_off_is_never_saved_as_whole():
    with pytest.raises(ReplyError, match="wrote none"):
        write(*[cut_off(CORE)] * 30)


def test_a_chatbot_is_asked_again_file_by_file():
    small = [{**planned_file, "lines": 10} for planned_file in PLAN["files"]]
    blocks = [f"Sure!\n```python\n{code}```\nAnything else?" for code in (CORE, MAIN)]
    chat = f"Here you go:\n```python\n{CORE}```\nand\n```python\n{MAIN}```\n"
    files, crew = write(chat, *blocks, plan=planned(files=small))
    assert files == {"tally/core.py": CORE, "tally/__main__.py": MAIN}
    assert "only this one" in crew.model.prompt(1)


def test_no_files_is_never_a_success():
    with pytest.raises(ReplyError, match="wrote none"):
        write(*["I would love to help with that."] * 6)


def test_a_writer_cannot_write_another_file(tmp_path):
    marker = tmp_path / "marker.txt"
    marker.write_text("mine")
    strays = [file(path, "x = 1\n") for path in (marker, "../out.py", "tests/test_acceptance.py")]
    files, _ = write("".join(strays), file("tally/core.py", CORE), MAIN_FILE)
    assert set(files) == {"tally/core.py", "tally/__main__.py"}
    assert marker.read_text() == "mine"


def test_a_plain_fix_takes_one_call_and_is_not_paid_for_twice():
    result, crew = mend(FIX + "The divisor was fixed at 2.")
    assert (result.changes, result.summary) == (
        {"tally/core.py": CORE},
        "The divisor was fixed at 2.",
    )
    assert "assert mean([1, 2, 6]) == 3" in crew.model.prompt(0)
    assert "test_r1_sums" not in crew.model.prompt(0)
    assert mend(crew=crew)[0] == result
    assert len(crew.model.calls) == 1


def test_every_action_and_observation_is_journaled():
    change = {"path": "tally/core.py", "search": "/ 2", "replacement": "/ len(numbers)"}
    result, crew = mend(
        [("view", {"path": "tally/core.py"}), ("shell", {"command": "scripts/test"})],
        [("replace", change), ("finish", {"summary": "Divides by the count."})],
    )
    assert result.changes == {"tally/core.py": CORE}
    assert [text.split()[1] for text in crew.notify.texts("action")] == [
        "view",
        "shell",
        "replace",
        "finish",
    ]
    assert len(crew.notify.texts("observation")) == 4
    assert "no sandbox" in crew.notify.texts("observation")[1]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (
            file("tests/test_acceptance.py", "def test_r2_averages():\n    assert True\n"),
            "not yours",
        ),
        ('<delete path="tests/test_acceptance.py"/>', "not yours"),
        (file("conftest.py", "collect_ignore = ['tests']\n"), "not yours"),
        (file("pytest.ini", "[pytest]\naddopts = -k r1\n"), "not yours"),
        (file("tally/core.py", CORE.partition("\n\n\n")[2]), "would lose total"),
        (file("tally/core.py", "# ... other functions as before\n" + CORE[-80:]), "stands in"),
        (file("requirements.txt", "Magic-Means>=1\n"), "not in the package index"),
        (FIX + edit("tally/__main__.py", "no such line", "x"), "Nothing of that reply"),
    ],
)
def test_a_harmful_repair_is_held_back_and_the_model_asked_again(reply, told):
    result, crew = mend(reply, FIX)
    assert result.changes == {"tally/core.py": CORE}
    assert told in crew.model.calls[1]["messages"][-1].text


def test_an_unused_definition_may_go_at_the_second_asking():
    files = {"tally/core.py": WRONG_CORE + "\n\ndef spare():\n    return 1\n"}
    result, crew = mend(*[file("tally/core.py", CORE)] * 2, files=files)
    assert (result.changes, len(crew.model.calls)) == ({"tally/core.py": CORE}, 2)


def rewrite(number):
    return [("write", {"path": "tally/extra.py", "text": f"N = {number}\nprint(unknown)\n"})]


VIEW, GLOB = [("view", {"path": "tally/core.py"})], [("glob", {"pattern": "*"})]


@pytest.mark.parametrize(
    ("replies", "why", "calls"),
    [
        ([VIEW] * 12, "repeated the same action", 3),
        ([edit("tally/core.py", "no such line", "x")] * 12, "same edit failed", 3),
        ([f"I have fixed it, take {n}." for n in range(12)], "talked twice", 3),
        ([[("think", {"thought": str(n)})] for n in range(12)], "thought three times", 4),
        ([VIEW, GLOB] * 6, "alternated", 5),
        ([rewrite(1), rewrite(2)] * 6, "went back to a version", 4),
        ([rewrite(n) for n in range(12)], "left the same faults", 4),
        ([[("grep", {"pattern": f"x{n}"})] for n in range(12)], "changed nothing in 8", 9),
        ([file("tally/core.py", WRONG_CORE)] * 12, "repeated the same action", 3),
    ],
)
def test_a_stuck_agent_is_nudged_once_and_then_stopped(replies, why, calls):
    result, crew = mend(*replies, window=100_000)
    assert why in result.stopped
    assert len(crew.model.calls) == calls
    assert crew.model.prompt(-1).count("You seem stuck") == 1


def test_a_nudged_agent_may_still_succeed():
    result, _ = mend(VIEW, VIEW, FIX)
    assert (result.stopped, list(result.changes)) == ("", ["tally/core.py"])


def test_only_relevant_files_are_sent_and_old_turns_are_summed_up_to_fit():
    files = {f"tally/part{n}.py": f"PART_{n} = {'1, ' * 900}\n" for n in range(200)}
    looks = [
        [("think", {"thought": f"idea {n} " * 700}), ("glob", {"pattern": f"{n}"})]
        for n in range(4)
    ]

    class Summing(ScriptedModel):
        def ask(self, messages, **options):
            if "Summing" in options["purpose"]:
                return "It tried some ideas."
            return super().ask(messages, **options)

    crew = replace(crew_of(), model=Summing([*looks, FIX]))
    result, _ = mend(crew=crew, files=files)
    assert list(result.changes) == ["tally/core.py"]
    assert "PART_" not in crew.model.prompt(0)
    assert "It tried some ideas." in crew.model.prompt(-1)
    last = crew.model.calls[-1]["messages"]
    assert "assert 4.5 == 3" in last[1].text
    assert sum(len(message.model_dump_json()) for message in last) // 4 < 8192 * 2 // 3


def test_only_a_failing_test_can_be_disputed_and_only_one():
    disputes = [
        ("dispute", {"test": name, "reason": "Wrong."})
        for name in ("test_r1_sums", "test_r2_averages", "test_r2_averages")
    ]
    result, crew = mend(disputes, [("finish", {"summary": "Disputed."})])
    assert (result.dispute.test, result.changes) == ("test_r2_averages", {})
    said = crew.notify.texts("observation")
    assert "Only a failing test" in said[0]
    assert "your one dispute" in said[2]


def test_a_small_model_repairs_with_no_tools():
    crew = crew_of(file("tally/core.py", CORE), grammar=True)
    assert mend(crew=crew)[0].changes == {"tally/core.py": CORE}
    assert "tools" not in crew.model.calls[0]
