"""Shows that a requirement's tests depend on the code that is said to meet it.

That code is made to do nothing, in the sandbox only. The requirement is proven if one of its
tests then fails on an assertion while the project still starts.
"""

import posixpath
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ...core.errors import InputError
from ...core.report import RequirementResult
from ...core.text import decode
from ...core.tree import File, Tree
from ...stacks.acceptance import function_of, tests_by_requirement
from ...stacks.plan import ACCEPTANCE_PATH, Plan
from ..trial import Failed, Skipped, Trial
from .cases import Case, Hung, run_tests

Disabled = Callable[[str, str, Sequence[str]], list[str]]
Ending = Literal["asserted", "passed", "crashed", "hung", "stopped"]

_MAX_VARIANTS = 4
_MAX_RUNS = 10
_MAX_HANGS = 2
_FIXED = "Its tests pass. It is about fixed content or looks, so that proves it."
_UNPROVEN: dict[Ending, str] = {
    "passed": "Its tests still passed with {} switched off, so they do not show that it works.",
    "crashed": "With {} switched off its tests only crashed, and no assertion failed.",
    "stopped": "With {} switched off the project no longer started, which proves nothing.",
    "hung": "With {} switched off its tests never ended, and no assertion failed.",
}
"""The most telling first."""


@dataclass(frozen=True)
class Need:
    """A requirement of any kind of project."""

    id: str
    text: str
    quote: str = ""
    met_by: tuple[str, ...] = ()
    fixed: bool = False


@dataclass(frozen=True)
class Switches:
    """How one kind of project's code is switched off, by the names in `Need.met_by`."""

    variants: Callable[[Sequence[str]], list[Tree]]
    """The changed files of each way to switch all of these off. Empty if none is found."""
    starts: Callable[[], bool]
    """Asked of the changed files, and only once a test has failed on an assertion."""
    words: Callable[[Sequence[str]], str] = ", ".join
    env: Callable[[Sequence[Case]], Mapping[str, str]] = lambda _: {}
    """More variables for a run of these tests with code switched off."""


@dataclass(frozen=True)
class _Bench:
    trial: Trial
    command: str
    env: Mapping[str, str]
    switches: Switches
    patience: float

    def run(self, tests: Sequence[Case], *, switched_off: bool) -> list[Case]:
        # By function, since the ids of parameters may differ from run to run.
        only = list(dict.fromkeys(case.id.partition("[")[0] for case in tests))
        return run_tests(
            self.trial,
            self.command,
            env={**self.env, **(self.switches.env(tests) if switched_off else {})},
            only=only,
            patience=self.patience,
            one_assertion=switched_off,
        )


@dataclass(frozen=True)
class _Attempt:
    ending: Ending
    names: tuple[str, ...]
    witness: Case | None = None
    """The test that failed on an assertion."""


def unproven(plan: Plan, reason: str, cases: Sequence[Case] = ()) -> tuple[RequirementResult, ...]:
    """For when proving could not run. Failing cases still fail their requirements."""
    return tuple(result_of(need, _own(need, cases), reason) for need in _needs(plan))


def _needs(plan: Plan) -> list[Need]:
    return [Need(**need.model_dump()) for need in plan.requirements]


def prove(
    trial: Trial,
    plan: Plan,
    cases: Sequence[Case],
    command: str,
    *,
    env: Mapping[str, str] | None = None,
    disabled: Disabled,
    starts: Callable[[], bool],
) -> tuple[RequirementResult, ...]:
    """For a plan, whose requirements name `path:name` definitions."""
    switches = Switches(partial(_variants, trial.tree, disabled), starts)
    return prove_needs(trial, _needs(plan), cases, command, switches, env=env)


def prove_needs(
    trial: Trial,
    needs: Sequence[Need],
    cases: Sequence[Case],
    command: str,
    switches: Switches,
    *,
    env: Mapping[str, str] | None = None,
    allowance: float = 10,
) -> tuple[RequirementResult, ...]:
    """`cases` are those of the project as it is. A test may take `allowance` seconds more than
    three times what the slowest of them took."""
    slowest = max((case.seconds for case in cases if case.requirement), default=0.0)
    patience = min(trial.settings.command_timeout / 3, allowance + 3 * slowest)
    bench = _Bench(trial, command, env or {}, switches, patience)
    written = tests_by_requirement(_text(trial.tree, ACCEPTANCE_PATH))
    results: dict[str, RequirementResult] = {}
    groups: dict[tuple[str, ...], list[Need]] = {}
    for need in needs:
        own = _own(need, cases)
        if need.id in trial.spared.proofs:
            results[need.id] = result_of(need, own, "It was not put to the proof again.")
            continue
        found = tuple(sorted({name for name in need.met_by if switches.variants([name])}))
        if obstacle := _obstacle(need, own, written.get(need.id, []), found, switches):
            results[need.id] = result_of(need, own, obstacle)
        elif need.fixed:
            results[need.id] = result_of(need, own, _FIXED, proven=True)
        else:
            groups.setdefault(found, []).append(need)

    attempts: dict[str, _Attempt] = {}
    for names, group in groups.items():
        attempts |= _attempts(bench, names, {need.id: _own(need, cases) for need in group})
    unsteady = _unsteady(bench, [a.witness for a in attempts.values() if a.witness], cases)
    for need in needs:
        if attempt := attempts.get(need.id):
            proven = attempt.witness is not None and need.id not in unsteady
            reason = _reason(attempt, switches.words(attempt.names), proven)
            results[need.id] = result_of(need, _own(need, cases), reason, proven=proven)
    return tuple(results[need.id] for need in needs)


def _own(need: Need, cases: Sequence[Case]) -> list[Case]:
    return [case for case in cases if case.requirement == need.id]


def result_of(
    need: Need, own: Sequence[Case], reason: str, *, proven: bool = False
) -> RequirementResult:
    """`reason` holds unless one of its own tests failed."""
    failing = [case for case in own if case.outcome in ("failed", "error", "xfailed")]
    if failing:
        count = f"{len(failing)} of its {len(own)} tests" if len(own) > 1 else "Its test"
        reason = f"{count} failed."
    # One finding for each function: its parameters mostly fail in the same way.
    findings = {function_of(case.name): case.finding for case in reversed(failing)}
    return RequirementResult(
        id=need.id,
        text=need.text,
        quote=need.quote,
        status="failed" if failing else "proven" if proven else "unproven",
        tests=tuple(dict.fromkeys(case.id.partition("[")[0] for case in own)),
        met_by=need.met_by,
        reason=reason,
        findings=tuple(finding for finding in reversed(findings.values()) if finding),
    )


def _obstacle(
    need: Need,
    own: Sequence[Case],
    written: Sequence[str],
    found: Sequence[str],
    switches: Switches,
) -> str | None:
    ran = {function_of(case.name) for case in own}
    if not own and not written:
        return "It has no test."
    if any(case.outcome != "passed" for case in own) or not ran.issuperset(written):
        return "Not all of its tests ran."
    if need.fixed or found:
        return None
    if not need.met_by:
        return "Its tests pass, but the plan names no code that meets it."
    named = switches.words(need.met_by)
    return f"Its tests pass, but the code named for it was not found: {named}."


def _reason(attempt: _Attempt, names: str, proven: bool) -> str:
    if not attempt.witness:
        return _UNPROVEN[attempt.ending].format(names)
    test = function_of(attempt.witness.name)
    if proven:
        return f"Its tests pass, and {test} fails once {names} is switched off."
    return f"{test} did not pass again with all the code in place, so its failing proves nothing."


def _attempts(
    bench: _Bench, names: tuple[str, ...], tests: Mapping[str, Sequence[Case]]
) -> dict[str, _Attempt]:
    """The most telling attempt for each of the requirements that these definitions meet."""
    tried: dict[str, list[_Attempt]] = {need: [] for need in tests}
    variants = bench.switches.variants
    together = [(names, files) for files in variants(names)]
    alone = [[((name,), files) for files in variants([name])] for name in names]
    # Each definition gets its best variant before any gets its second.
    singly = [each[n] for n in range(_MAX_VARIANTS) for each in alone if n < len(each)]
    hangs = 0
    for off, files in (together + (singly if len(names) > 1 else []))[:_MAX_RUNS]:
        waiting = {need: tests[need] for need in tests if _is_open(tried[need], off == names)}
        if not waiting or hangs >= _MAX_HANGS:
            break
        with _changed(bench.trial, files):
            latest = _attempt(bench, off, waiting)
        hangs += any(attempt.ending == "hung" for attempt in latest.values())
        for need, attempt in latest.items():
            tried[need].append(attempt)
    rank = ["asserted", *_UNPROVEN]
    # That the tests pass without one definition of several says nothing against them.
    return {
        need: min(
            (a for a in made if a.names == names or a.witness), key=lambda a: rank.index(a.ending)
        )
        for need, made in tried.items()
    }


def _is_open(tried: Sequence[_Attempt], together: bool) -> bool:
    if any(attempt.witness for attempt in tried):
        return False
    # Tests that pass with all of it switched off would pass with a part switched off too.
    return together or not any(a.ending == "passed" and len(a.names) > 1 for a in tried)


def _attempt(
    bench: _Bench, names: tuple[str, ...], tests: Mapping[str, Sequence[Case]]
) -> dict[str, _Attempt]:
    try:
        cases = bench.run([case for own in tests.values() for case in own], switched_off=True)
    except Failed as failure:
        ending: Ending = "hung" if isinstance(failure, Hung) else "crashed"
        return dict.fromkeys(tests, _Attempt(ending, names))
    starts = any(case.asserted for case in cases) and _starts(bench)
    attempts = {}
    for need in tests:
        own = [case for case in cases if case.requirement == need]
        if witness := next((case for case in own if case.asserted), None):
            attempt = _Attempt("asserted", names, witness) if starts else _Attempt("stopped", names)
        else:
            passed = {case.outcome for case in own} == {"passed"}
            attempt = _Attempt("passed" if passed else "crashed", names)
        attempts[need] = attempt
    return attempts


def _starts(bench: _Bench) -> bool:
    try:
        return bench.switches.starts()
    except (Failed, Skipped):
        return False


def _unsteady(bench: _Bench, witnesses: Sequence[Case], cases: Sequence[Case]) -> set[str | None]:
    """The requirements whose witness also fails with the code in place.

    A test that leans on an earlier one, or on a first run, fails for that reason alone. So the
    witnesses run once more, the last first.
    """
    if not witnesses:
        return set()
    order = {function_of(case.name): n for n, case in enumerate(cases)}
    backwards = sorted(witnesses, key=lambda case: -order.get(function_of(case.name), 0))
    try:
        again = bench.run(backwards, switched_off=False)
    except Failed:
        again = []
    steady = {case.requirement for case in again}
    steady -= {case.requirement for case in again if case.outcome != "passed"}
    return {case.requirement for case in witnesses} - steady


def _variants(tree: Tree, disabled: Disabled, names: Sequence[str]) -> list[Tree]:
    """The changed files of each way to switch off all these `path:name` definitions."""
    by_path: dict[str, list[str]] = {}
    for path, _, name in (name.partition(":") for name in names):
        if name.strip() and not path.startswith("tests/"):
            by_path.setdefault(path.strip(), []).append(name.strip().removesuffix("()"))
    texts = {
        path: variants
        for path, wanted in by_path.items()
        if path in tree and (variants := disabled(path, _text(tree, path), wanted))
    }
    return [
        {
            path: replace(tree[path], data=variants[min(n, len(variants) - 1)].encode())
            for path, variants in texts.items()
        }
        for n in range(min(_MAX_VARIANTS, max(map(len, texts.values()), default=0)))
    ]


def _text(tree: Tree, path: str) -> str:
    try:
        return decode(tree.get(path, File(b"")).data, path)
    except InputError:
        return ""


@contextmanager
def _changed(trial: Trial, files: Tree) -> Iterator[None]:
    try:
        _put(trial, files)
        yield
    finally:
        _put(trial, {path: trial.tree[path] for path in files if path in trial.tree})


def _put(trial: Trial, files: Tree) -> None:
    trial.sandbox.put(files)
    # Python trusts its compiled copy of a file whose size and second of change are the same.
    compiled = [
        shlex.quote(posixpath.join(folder, "__pycache__", name.removesuffix("py"))) + "*.pyc"
        for folder, name in map(posixpath.split, files)
        if name.endswith(".py")
    ]
    if compiled:
        trial.sandbox.run(f"rm -f -- {' '.join(compiled)}", timeout=60)
