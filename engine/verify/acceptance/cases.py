"""Runs pytest in the sandbox, and reads what became of each test."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ...core.frozen import Frozen
from ...core.report import Finding
from ...core.text import storable
from ...core.tree import File, Tree
from ...stacks.acceptance import function_of
from ...stacks.plan import ACCEPTANCE_PATH, Plan, requirement_of
from ..findings import MAX_MESSAGE, ending, located, plain, shortened
from ..trial import Failed, Trial

Outcome = Literal["passed", "failed", "error", "skipped", "xfailed"]

_FOLDER = ".test-reports"
_PLUGIN = "case_recorder"
_OUTPUT = f"{_FOLDER}/cases.jsonl"
_NO_TESTS = 5
_SNAPSHOT = "Aria snapshot:"


class Case(Frozen):
    path: str
    name: str
    """As pytest gives it after the path, so with any class and parameters."""
    outcome: Outcome
    asserted: bool = False
    """It failed on an assertion of its own, as opposed to crashing."""
    finding: Finding | None = None
    seconds: float = 0.0

    @property
    def id(self) -> str:
        return f"{self.path}::{self.name}"

    @property
    def requirement(self) -> str | None:
        return requirement_of(function_of(self.name)) if self.path == ACCEPTANCE_PATH else None


class Hung(Failed):
    """The tests were stopped for taking too long."""


class _Record(Frozen):
    """A line that recorder.py wrote."""

    event: Literal["uncollected", "began", "hung", "setup", "call", "teardown"]
    path: str
    name: str = ""
    outcome: Outcome = "error"
    seconds: float = 0.0
    asserted: bool = False
    frames: tuple[tuple[str, int, str], ...] = ()
    error: str = ""
    notes: str = ""


def run_tests(
    trial: Trial,
    command: str,
    *,
    env: Mapping[str, str] | None = None,
    only: Sequence[str] = (),
    patience: float | None = None,
    one_assertion: bool = False,
    helpers: Sequence[str] = (),
) -> list[Case]:
    """`command` is a shell line that runs pytest, takes more arguments and heeds PYTHONPATH.

    `only` are test ids. `patience` is the seconds that one acceptance test may take. With
    `one_assertion`, a requirement's other tests are skipped once one fails on an assertion.
    No finding points into a path that starts with one of `helpers`.
    Raises `Failed` on a time-out, a collection error, or an end that no test accounts for.
    """
    timeout = trial.settings.command_timeout
    if patience:
        timeout = min(timeout, timeout / 4 + patience * len(only))
    patience = patience or timeout / 3
    orders = {
        "output": _OUTPUT,
        "watched": ACCEPTANCE_PATH,
        "patience": patience,
        "one_assertion": one_assertion,
        "helpers": list(helpers),
    }
    plugin = File(Path(__file__).with_name("recorder.py").read_bytes())
    trial.sandbox.put({f"{_FOLDER}/{_PLUGIN}.py": plugin, _OUTPUT: File(b"")})
    result = trial.run(
        f'export RECORDER_ROOT="$PWD" PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}$PWD/{_FOLDER}"; '
        f"{command} {shlex.join(['-p', _PLUGIN, '-q', '--tb=short', *only])}",
        env={**(env or {}), "RECORDER_ORDERS": json.dumps(orders)},
        timeout=timeout,
    )
    records = list(_records(trial))
    if broken := [_uncollected(r, trial.tree) for r in records if r.event == "uncollected"]:
        raise Failed(*broken)
    for record in records:
        if record.event == "hung":
            said = f"It was stopped after {patience:.0f} s. It loops or waits without end."
            raise Hung(_finding(record.model_copy(update={"error": said}), trial.tree))
    cases, unfinished = _cases(records, trial.tree)
    stopped = [Finding(path=r.path, message=f"{r.name}: It never ended.") for r in unfinished]
    explained = any(case.outcome in ("failed", "error") for case in cases)
    if result.stopped_by or stopped or not (result.exit_code in (0, _NO_TESTS) or explained):
        findings = [*stopped, *trial.failure(command, result).findings]
        raise Hung(*findings) if result.stopped_by == "time" else Failed(*findings)
    return cases


def judge(cases: Sequence[Case], plan: Plan | None) -> None:
    """A failing acceptance test fails only its requirement, so it is no fault here."""
    needs = {need.id for need in plan.requirements} if plan else set()
    failures = [
        case.finding or Finding(path=case.path, message=f"{case.name} failed.")
        for case in cases
        if case.outcome in ("failed", "error") and case.requirement not in needs
    ]
    if failures:
        raise Failed(*failures)
    if not cases:
        raise Failed("No tests were found, and that is not a pass. Add tests that pytest can run.")
    if not any(case.outcome == "passed" for case in cases):
        raise Failed(f"No test passed, of {len(cases)}, and that is not a pass.")


def _records(trial: Trial) -> Iterator[_Record]:
    output = trial.sandbox.get(_FOLDER).get(_OUTPUT, File(b""))
    for line in output.data.split(b"\n"):
        # The last line may be cut short, and a test's message may hold lone surrogates.
        with suppress(ValueError, RecursionError, ValidationError):
            text = storable(json.dumps(json.loads(line), ensure_ascii=False))
            yield _Record.model_validate_json(text)


def _cases(records: Sequence[_Record], tree: Tree) -> tuple[list[Case], list[_Record]]:
    """Those that ended, and the first record of each that did not."""
    by_test: dict[tuple[str, str], list[_Record]] = {}
    for record in records:
        if record.event == "began":
            by_test[record.path, record.name] = []
        by_test.setdefault((record.path, record.name), []).append(record)
    cases, unfinished = [], []
    for (path, name), phases in by_test.items():
        if phases[-1].event != "teardown":
            unfinished.append(phases[0])
            continue
        ended = [phase for phase in phases if phase.event != "began"]
        telling = next((phase for phase in ended if phase.outcome != "passed"), ended[-1])
        outside = telling.outcome == "failed" and telling.event != "call"
        wrong = telling.outcome in ("failed", "xfailed")
        cases.append(
            Case(
                path=path,
                name=name,
                outcome="error" if outside else telling.outcome,
                asserted=telling.asserted,
                finding=_finding(telling, tree) if wrong else None,
                seconds=sum(phase.seconds for phase in ended),
            )
        )
    return cases, unfinished


def _finding(record: _Record, tree: Tree) -> Finding:
    """At the innermost line of the project's own, or at the place that the error's notes name."""
    frames = [frame for frame in record.frames if frame[0] in tree]
    # Playwright logs each retry. Only what it waited for, and what the page held, say anything.
    said, _, log = plain(record.error).partition("Call log:\n")
    said += "\n".join(re.findall(r"waiting for .*", log)[:1])
    notes, mark, page = plain(record.notes).partition(_SNAPSHOT)
    parts = [
        f"{shortened(record.name, 150)}: {shortened(said.strip(), 550) or 'It failed.'}",
        shortened(notes.strip(), 400),
        *(f"at {path}:{line}: {code}" for path, line, code in reversed(frames)),
        mark + page or "".join(log.partition(_SNAPSHOT)[1:]),
    ]
    message = shortened("\n".join(filter(None, parts)), MAX_MESSAGE)
    noted = located(message, record.notes.partition("\n")[0], tree)
    if noted.line:
        return noted
    path, line = frames[-1][:2] if frames else (record.path, None)
    return Finding(path=path, line=line, message=message)


def _uncollected(record: _Record, tree: Tree) -> Finding:
    details = plain(record.error)
    errors = "\n".join(re.findall(r"^E +(.*)", details, re.MULTILINE))
    message = f"{record.path or 'The tests'} could not be loaded: {ending(errors or details, 700)}"
    return located(message, details, tree)
