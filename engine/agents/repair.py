"""One round of repair: all findings at once, with the files that they are about."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..core.brief import Brief
from ..core.records import FixPattern
from ..core.report import Finding, Report
from ..core.tree import Tree
from ..llm import Profile, estimate_tokens
from ..stacks.plan import ACCEPTANCE_PATH, Plan
from ..stacks.webapp.blueprint import Blueprint
from ..stacks.written import stack_of
from .asking import Asked
from .excerpts import tests_excerpt
from .loop import perform
from .permissions import KeepsCode, drops_comments, may_hold_code
from .skimming import brief_for, readable_start
from .stuck import normalised
from .tasks import Crew, Machine, Result, Role, Task
from .tools import NAMES
from .workspace import Workspace
from .writing import lint_against

REPAIR = Role("repair", turns=12, tools=tuple(NAMES))
PACKAGES_PATH = "requirements.txt"
_CAREFUL_REPAIR = replace(REPAIR, tools=tuple(name for name in NAMES if name != "write"))
_SMALL_REPAIR = Role("repair", turns=2)
_MOST_FINDINGS = 25
_MOST_FILE_TOKENS = 9000
_CURE_LENGTH = 700


def findings_of(report: Report, plan: Plan | Blueprint, tree: Tree) -> list[Finding]:
    """All that repair could put right."""
    found = [f for check in report.checks if check.status == "failed" for f in check.findings]
    found += [f for need in report.requirements if need.status == "failed" for f in need.findings]
    found += [
        Finding(path=file.path, message=f"This planned file is missing. {file.purpose}")
        for file in (plan.files if isinstance(plan, Plan) else ())
        if file.path not in tree
    ]
    return list(dict.fromkeys(found))


def repair(
    brief: Brief,
    plan: Plan,
    tree: Tree,
    report: Report,
    crew: Crew,
    *,
    number: int,
    earlier: Sequence[str],
    patterns: Sequence[FixPattern],
    invented: set[str],
    machine: Machine,
    locked: Collection[str] = (),
    asked: Asked | None = None,
) -> Result:
    """`earlier` says what came of the earlier rounds, and `invented` are packages that failed.

    `asked` is the change that is being repaired, if it is one.
    """
    profile = crew.model.profile
    findings = findings_of(report, plan, tree)
    failed = [need for need in report.requirements if need.status == "failed"]
    failing = tests_named_in(tree, findings)

    def may_write(path: str) -> bool:
        return may_hold_code(plan.kind, path) or (path == PACKAGES_PATH and plan.kind == "python")

    own = [path for path in tree if may_write(path) and tree[path].origin != "frame"]
    suspects = [finding.path or "" for finding in findings]
    suspects += [place.partition(":")[0] for need in failed for place in need.met_by]
    suspects += [needed for file in plan.files if file.path in suspects for needed in file.imports]
    shown = fitting(tree, [path for path in suspects if path in own] or own, profile)
    tests = tree[ACCEPTANCE_PATH].data.decode() if failing else ""
    context = {
        "brief": told(brief, asked, profile),
        "plan": plan,
        "findings": findings[: 3 if profile.grammar else _MOST_FINDINGS],
        "requirements": failed,
        "tests": tests_excerpt(tests, failing),
        "shown": shown,
        "others": [path for path in own if path not in shown][:60],
        "earlier": [*earlier, *([] if profile.grammar else locks_among(shown, locked))],
        "patterns": patterns[:3],
        "invented": sorted(invented),
    }
    stack = stack_of(plan.kind)
    keeps_code = KeepsCode(stack.definitions, lambda path, files: stack.inspect(path, files, None))

    def objection(path: str, old: str | None, new: str, files: Tree) -> str | None:
        names = {_package(row) for row in new.splitlines()} if path == PACKAGES_PATH else set()
        if again := names & set(map(_package, invented)):
            return f"{', '.join(sorted(again))} is not in the package index. Do without it."
        if asked and profile.grammar and (why := drops_comments(path, old, new)):
            return why
        return keeps_code(path, old, new, files)

    task = Task(
        role=_SMALL_REPAIR if profile.grammar else _CAREFUL_REPAIR if asked else REPAIR,
        title=f"Repairing, round {number}",
        context=context,
        workspace=Workspace(
            dict(tree),
            may_write,
            objection,
            locked=locked,
            # The small model can only write whole files.
            careful=bool(asked) and not profile.grammar,
        ),
        lint=partial(_lint, plan),
        focus=tuple(file.path for file in plan.files) if profile.grammar else (),
        disputable=() if plan.disputes else failing,
        machine=machine,
    )
    return perform(task, crew)


def told(brief: Brief, asked: Asked | None, profile: Profile) -> str:
    """What the user wants, for a role that repairs."""
    if not asked:
        return brief_for(brief, profile)
    if profile.grammar:
        return f"{brief_for(brief, profile)}\n{readable_start(asked.request, 500)}"
    return asked.text


def locks_among(paths: Iterable[str], locked: Collection[str]) -> list[str]:
    """A sentence for the prompt, which saves the turn that a refusal would cost."""
    closed = [path for path in paths if path in locked]
    return [f"Locked by the author, so leave as is: {', '.join(closed)}."] if closed else []


def with_packages(plan: Plan, tree: Tree) -> Plan:
    """The plan with the packages of the tree's requirements.txt, which repair may have edited."""
    if plan.kind != "python" or PACKAGES_PATH not in tree:
        return plan
    from ..stacks.python.source import split_requirements

    packages = split_requirements(tree[PACKAGES_PATH].data.decode(errors="replace"))
    return plan.model_copy(update={"packages": packages})


def cures(cured: Iterable[Finding], before: Tree, result: Result) -> list[FixPattern]:
    """What this round did about each finding that it made go away."""
    patterns = []
    for finding in cured:
        paths = [path for path in result.changes if path == finding.path] or list(result.changes)
        rows = [
            row
            for path in paths
            for row in difflib.unified_diff(
                before[path].data.decode(errors="replace").splitlines() if path in before else [],
                (result.changes[path] or "").splitlines(),
                n=0,
            )
            if not row.startswith(("---", "+++", "@@"))
        ]
        cure = "\n".join(filter(None, [result.summary[:200], *rows]))[:_CURE_LENGTH]
        if rows:
            patterns.append(FixPattern(finding=normalised(finding.message), cure=cure))
    return patterns


def _lint(plan: Plan, path: str, tree: Tree) -> list[Finding]:
    return lint_against(with_packages(plan, tree), path, tree) if path in tree else []


def tests_named_in(tree: Tree, findings: Iterable[Finding]) -> tuple[str, ...]:
    tests = tree[ACCEPTANCE_PATH].data.decode() if ACCEPTANCE_PATH in tree else ""
    named = (name for finding in findings for name in re.findall(r"\btest_\w+", finding.message))
    return tuple(dict.fromkeys(name for name in named if f"def {name}(" in tests))


def fitting(tree: Tree, paths: Iterable[str], profile: Profile) -> Mapping[str, str]:
    """The first files that fit. The rest can be read with the tools."""
    room = min(_MOST_FILE_TOKENS, profile.window // 4)
    shown = {}
    for path in dict.fromkeys(paths):
        text = tree[path].data.decode(errors="replace")
        if (size := estimate_tokens(text)) <= room:
            shown[path] = text.rstrip("\n")
            room -= size
    return shown


def _package(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip().lower())[0])
