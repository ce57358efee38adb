"""QA's part in a change: it adds tests, and sees only those earlier ones that it may alter."""

import ast
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.report import Finding
from ...core.tree import File, Tree
from ...stacks.acceptance import without_tests
from ...stacks.plan import ACCEPTANCE_PATH
from ..loop import perform
from ..permissions import elided
from ..tasks import Crew, Result, Role, Task
from ..workspace import Workspace
from .answers import Shift
from .impacts import Impact, hitting
from .splicing import Piece, joined, pieces_of, spliced

NEW_PATH = "tests/test_new.py"
"""Where QA writes what is new. It is never stored."""

Inspect = Callable[[Tree], list[Finding]]


@dataclass(frozen=True)
class Retest:
    """Why the tests may have to change."""

    shift: Shift
    inspect_old: Inspect
    inspect_new: Inspect
    impacts: Sequence[Impact] = ()
    touched: Collection[str] = ()
    """Requirements that stay, but are met by code whose design has changed."""
    orders: Sequence[str] = ()
    """Each opens the tests that it names, by their own names or their requirement's."""
    journey: bool = False


def update_tests(
    role: Role,
    retest: Retest,
    context: Mapping[str, object],
    tree: Tree,
    crew: Crew,
    locked: Collection[str],
) -> Result:
    """No model is called if no test is needed and none is affected."""
    before = tree[ACCEPTANCE_PATH].data.decode(errors="replace") if ACCEPTANCE_PATH in tree else ""
    shift = retest.shift
    try:
        tests = _Tests(without_tests(before, shift.withdrawn), retest)
        tests.open_up()
    except ValueError as error:
        crew.notify("notice", f"{ACCEPTANCE_PATH} is not valid Python, so it is left ({error}).")
        return Result(changes={})
    wanted = bool(shift.added or shift.amended or tests.opened or retest.orders)
    if ACCEPTANCE_PATH in locked:
        if wanted or tests.text != before:
            crew.notify("notice", f"{ACCEPTANCE_PATH} is locked, so no test was added or updated.")
        return Result(changes={})
    text = _ask(role, tests, context, crew) if wanted else tests.text
    return Result(changes={ACCEPTANCE_PATH: text} if text != before else {})


@dataclass
class _Tests:
    text: str
    retest: Retest
    pieces: dict[str, Piece] = field(default_factory=dict)
    opened: set[str] = field(default_factory=set)
    known: set[str] = field(default_factory=set)
    """The findings that were there before the change."""

    def open_up(self) -> None:
        retest, self.pieces = self.retest, pieces_of(self.text)
        self.known = {finding.message for finding in retest.inspect_old(_alone(self.text))}
        said = set(re.findall(r"\w+", " ".join(retest.orders)))
        needs = {*retest.shift.amended, *retest.touched, *said}
        broken = [finding.line - 1 for finding in self._findings(self.text) if finding.line]
        self.opened = {
            name
            for name, piece in self.pieces.items()
            if piece.is_for(needs)
            or not said.isdisjoint(piece.tests)
            or (retest.journey and name.startswith("test_journey"))
            or any(number in piece.lines for number in broken)
            or (name != "__doc__" and hitting(retest.impacts, [self._with_helpers(piece)]))
        }

    @property
    def shown(self) -> list[Piece]:
        pieces = (piece for piece in self.pieces.values() if piece.name != "__doc__")
        return [piece for piece in pieces if piece.name in self.opened or not piece.tests]

    def merged(self, files: Tree) -> str:
        """A `ValueError` says why these files cannot be taken."""
        edited, added = (
            pieces_of(files[path].data.decode()) if path in files else {}
            for path in (ACCEPTANCE_PATH, NEW_PATH)
        )
        written = edited | added
        closed = [
            name
            for name, piece in written.items()
            if (old := self.pieces.get(name))
            and name not in (*self.opened, "__doc__")
            and (old.tests or not self.opened)
            and ast.dump(old.node) != ast.dump(piece.node)
        ]
        if closed:
            raise ValueError(
                f"{', '.join(closed)} must stay as it is. Give what is new a name of its own"
            )
        amended = self.retest.shift.amended
        left_out = [p.name for p in self.shown if p.is_import or p.is_for(amended)]
        # What only comes back in another layout is kept as its author wrote it.
        pieces = [
            old if (old := self.pieces.get(name)) and ast.dump(old.node) == ast.dump(p.node) else p
            for name, p in written.items()
            if name != "__doc__"
        ]
        return spliced(self.text, pieces, left_out)

    def objection(self, path: str, old: str | None, new: str, files: Tree) -> str | None:
        try:
            self.merged(files)
        except ValueError as error:
            return f"{path} was not written: {str(error).rstrip('.')}."
        return elided(path, old, new, files)

    def lint(self, path: str, files: Tree) -> list[Finding]:
        """By the line's text, since QA never sees the file that the numbers are of."""
        if path == ACCEPTANCE_PATH and NEW_PATH in files:
            return []
        rows = (text := self.merged(files)).splitlines()
        return [
            Finding(message=f"`{rows[f.line - 1].strip()[:160]}`: {f.message}")
            if f.line and f.line <= len(rows)
            else Finding(message=f.message)
            for f in self._findings(text)
        ]

    def _findings(self, text: str) -> list[Finding]:
        return [f for f in self.retest.inspect_new(_alone(text)) if f.message not in self.known]

    def _with_helpers(self, piece: Piece) -> str:
        """A test may name its table only in a helper."""
        used = {node.id for node in ast.walk(piece.node) if isinstance(node, ast.Name)}
        helpers = (p.text for name, p in self.pieces.items() if name in used and not p.tests)
        return "\n".join([piece.text, *helpers])


def _ask(role: Role, tests: _Tests, context: Mapping[str, object], crew: Crew) -> str:
    retest, excerpt = tests.retest, joined(tests.shown)
    more = {
        "path": ACCEPTANCE_PATH,
        "new_path": NEW_PATH,
        "excerpt": excerpt,
        "editable": bool(tests.opened),
        "shift": retest.shift,
        "impacts": hitting(retest.impacts, [excerpt]),
        "orders": retest.orders,
    }
    files = {ACCEPTANCE_PATH: File(excerpt.encode())}
    task = Task(
        role=role,
        title="Updating the acceptance tests",
        context={**context, **more},
        workspace=Workspace(
            dict(files),
            {ACCEPTANCE_PATH, NEW_PATH}.__contains__,
            tests.objection,
            may_delete=NEW_PATH.__eq__,
        ),
        lint=tests.lint,
        owed=(NEW_PATH,) if retest.shift.added else (),
    )
    result = perform(task, crew)
    if result.stopped:
        crew.notify("notice", f"The writer of the acceptance tests stopped: {result.stopped}.")
    return tests.merged(result.applied_to(files)) if result.changes else tests.text


def _alone(text: str) -> Tree:
    return {ACCEPTANCE_PATH: File(text.encode())}
