"""Chooses what need not run again: what passed, and reads nothing that has changed since."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

from ...core.brief import Kind
from ...core.report import Report
from ...core.tree import Tree
from ...stacks.plan import ACCEPTANCE_PATH, BLUEPRINT_PATH, requirement_of
from ..spared import NOTHING, Spared
from .acceptance import suite_in
from .reads import (
    CONTAINERS,
    PROOFS,
    READS,
    Area,
    Reads,
    changed_paths,
    prerequisites,
    readers_of,
)

ON_PAGES = ("pages", "accessibility", "markup")
"""The checks that `Spared.only_screens` narrows."""
_TEST_FILES = ("tests/test_*.py", "tests/*/test_*.py", "tests/*_test.py")


def choose(kind: Kind, before: Tree, earlier: Report, tree: Tree) -> Spared:
    """`earlier` is the report on `before`."""
    reads, changed = READS[kind], changed_paths(before, tree)
    readers = readers_of(changed, tree)
    areas = {reads.area_of(path) for path in changed | readers}
    passed = _passed(earlier)
    # Nobody knows what the checks read in another's project, or under scripts of the user's.
    is_known = BLUEPRINT_PATH in tree and "blueprint" not in passed and _is_frame(tree, "scripts/")
    if None in areas or not is_known:
        return NOTHING

    whole = not passed.get(reads.tester) or reads.affects(areas, PROOFS)
    tests = None if reads.affects(areas, PROOFS) else _tests(before, tree, areas, readers)
    proofs = set() if tests is None else _settled(earlier) - set(map(requirement_of, tests))
    owed = {as_tested(need.id) for need in earlier.requirements} - proofs
    run = {step.name for step in reads.steps if reads.affects(areas, step.name)}
    run |= {name for name, is_passed in passed.items() if not is_passed}
    run = _with_prerequisites(reads, run | ({reads.tester} if owed else set()))
    checks = {step.name for step in reads.steps if step.name in passed} - run
    spared = Spared(frozenset(checks), frozenset(need for need in proofs if need))
    if kind != "webapp":
        return spared

    # A failed journey of QA's is listed among the requirements, with no number.
    if "journey" in run and tests is not None and not whole and None not in owed:
        spared = replace(spared, only_tests=_only_tests(tree, areas, tests, owed))
    front = {path for path in changed | readers if reads.area_of(path) == "front"}
    if front and "server" not in areas and not front & readers and all(map(passed.get, ON_PAGES)):
        from .screens import stays_within

        if stays_within(front, before, tree):
            spared = replace(spared, only_screens=frozenset(front))
    return spared


def as_tested(need: str) -> str | None:
    return requirement_of(f"test_{need}")


def _passed(report: Report) -> dict[str, bool]:
    checks = (*report.checks, *(report.environment.checks if report.environment else ()))
    passed = {check.name: check.status == "passed" for check in checks}
    if report.containers:
        passed[CONTAINERS.name] = report.containers.status != "failed"
    return passed


def _settled(report: Report) -> set[str | None]:
    """One that is unproven may only have had to wait for a fault elsewhere to be mended."""
    was_sound = report.verdict in ("runs", "verified")
    was_sound &= all(need.status != "failed" for need in report.requirements)
    return {as_tested(n.id) for n in report.requirements if was_sound or n.status == "proven"}


def _is_frame(tree: Tree, *starts: str) -> bool:
    return all(file.origin == "frame" for path, file in tree.items() if path.startswith(starts))


def _with_prerequisites(reads: Reads, names: set[str]) -> set[str]:
    while more := {n for s in reads.steps if s.name in names for n in prerequisites(s)} - names:
        names = names | more
    return names


def _tests(
    before: Tree, tree: Tree, areas: Collection[Area | None], readers: Collection[str]
) -> set[str] | None:
    """The acceptance tests that are affected. None for all."""
    if "acceptance" not in areas and "front" not in areas:
        return set()
    old, new = suite_in(before), suite_in(tree)
    if old is None or new is None or ACCEPTANCE_PATH in readers:
        return None
    edited = new.changed_since(old)
    if edited is None or "front" not in areas:
        return edited
    is_plain = _is_frame(tree, "tests/harness/", "tests/conftest.py")
    with_pages = new.with_pages() if is_plain else None
    return None if with_pages is None else edited | with_pages


def _only_tests(
    tree: Tree, areas: Collection[Area | None], tests: Collection[str], owed: Collection[str | None]
) -> tuple[str, ...]:
    """A proof needs all of its requirement's tests. Empty for all."""
    suite = suite_in(tree)
    if suite is None or not _is_frame(tree, "pytest.ini"):
        return ()
    files = [p for p in sorted(tree) if any(fnmatchcase(p, glob) for glob in _TEST_FILES)]
    others = [path for path in files if path != ACCEPTANCE_PATH]
    own = [name for name in suite.tests if name in tests or requirement_of(name) in owed]
    with_others = "front" in areas or "tests" in areas
    if len(own) == len(suite.tests) and (with_others or not others):
        return ()
    return (*(f"{ACCEPTANCE_PATH}::{name}" for name in own), *(others if with_others else ()))
