"""What a run asks before it builds: its questions, and its plan to read and edit."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import JsonValue

from ..core.brief import Kind
from ..core.errors import ConflictError, InputError
from ..core.frozen import Frozen
from ..core.records import Run
from ..pipeline.designing import LONGEST_ANSWER
from ..pipeline.estimating import Estimate, estimate
from ..stacks import rows as flat
from ..stacks.rows import WHOLE, Row, Rows, Sort
from ..store import reviews
from ..store.journal import RunLedger
from .access import Access

if TYPE_CHECKING:
    from ..pipeline.reviewing import Designed

__all__ = ["LONGEST_ANSWER", "WHOLE", "Estimate", "Query", "Review", "Reviews", "Row", "Sort"]


class Query(Frozen):
    text: str
    options: tuple[str, ...]


class Review(Frozen):
    kind: Kind
    summary: str
    rows: Rows
    edited: bool
    undelivered: tuple[str, ...]
    problems: dict[str, str]
    """By a row's key, or `WHOLE`. Nothing is built while there is one."""
    gone: dict[str, str]
    """By the key of a row that goes with another: why."""
    notes: tuple[str, ...]
    """What else the edits change."""
    asked: tuple[str, ...]
    """The ids of the requirements that the user wrote or reworded."""
    diagram: str
    """Mermaid. Empty but for a web app, as are the next three."""
    types: dict[str, str]
    views: dict[str, str]
    targets: dict[str, str]
    """What a field may link to. Each of these three gives words for ids."""
    blueprint: str
    """As JSON, with the edits."""
    estimate: Estimate

    def of_sort(self, sort: Sort, table: str | None = None) -> list[Row]:
        return flat.of_sort(self.rows, sort, table)


class Reviews:
    """`Runs.answer` takes what `answers` or `approval` gives, and goes on with the run."""

    def __init__(self, access: Access) -> None:
        self._access = access

    def queries(self, run_id: str) -> list[Query]:
        question = self._access.run(run_id).question
        listed = question.data.get("queries") if question else None
        if not isinstance(listed, list):
            raise ConflictError("The run is not waiting for answers any more. Reload the page.")
        return [Query.model_validate(query) for query in listed]

    def answers(self, run_id: str, given: Sequence[str]) -> JsonValue:
        """One text for each question. An empty one skips it."""
        if len(given) != (asked := len(self.queries(run_id))):
            raise InputError(f"Give {asked} answers. An empty one skips its question.")
        if any(len(text) > LONGEST_ANSWER for text in given):
            raise InputError(f"An answer has at most {LONGEST_ANSWER} characters. Shorten it.")
        return [flat.tidy(text) for text in given]

    def review(self, run_id: str) -> Review:
        from ..stacks.webapp import outline
        from ..stacks.webapp.blueprint import USER, Blueprint

        run, first = self._waiting(run_id)
        rows = first.rows(RunLedger(self._access.database, run.id).recall(reviews.EDITS_KEY))
        result = first.under(rows)
        design, said = result.design, result.remarks
        app = design if isinstance(design, Blueprint) else None
        tables = (t for t in flat.of_sort(rows, "table") if not t.removed)
        people = {USER: "People who sign in"} if app and app.sign_in else {}
        revises = bool(result.asked or result.stale)
        return Review(
            kind=design.kind,
            summary=design.summary,
            rows=rows,
            edited=rows != first.rows(None),
            undelivered=design.undelivered,
            problems=said.problems,
            gone=said.gone,
            notes=tuple(said.notes),
            asked=result.asked,
            diagram=outline.diagram_of(rows, said.gone) if app else "",
            types=outline.TYPE_NAMES if app else {},
            views=outline.VIEW_NAMES if app else {},
            targets={t.id: t.plural for t in tables if t.key not in said.gone} | people,
            blueprint=design.model_dump_json(indent=2),
            estimate=estimate(run, design, revises, self._access.settings),
        )

    def edit(self, run_id: str, key: str, **changes: object) -> None:
        """An edit that cannot work is kept too, and `review` says what is wrong with it."""
        from ..stacks.webapp import outline

        self._change(run_id, lambda _, rows: outline.edited(rows, key, changes))

    def add(self, run_id: str, sort: Sort, name: str = "", table: str = "", view: str = "") -> None:
        """A field needs its `table`. A page needs the `table` that it shows, and the `view`."""
        from ..stacks import plan_rows
        from ..stacks.plan import Plan
        from ..stacks.webapp import outline

        def add(first: "Designed", rows: Rows) -> Rows:
            if len(rows) >= flat.MAX_ROWS:
                raise InputError("The plan cannot hold more. Undo all edits to start afresh.")
            if isinstance(first.design, Plan):
                return plan_rows.added(first.design, rows, sort, flat.tidy(name))
            return outline.added(rows, sort, flat.tidy(name), table, view)

        self._change(run_id, add)

    def move(self, run_id: str, key: str, step: Literal[-1, 1]) -> None:
        def move(_: "Designed", rows: Rows) -> Rows:
            if flat.find(rows, key).sort != "page":
                raise InputError("Only pages can be put in another order.")
            return flat.moved(rows, key, step)

        self._change(run_id, move)

    def undo_all(self, run_id: str) -> None:
        reviews.change_edits(self._access.database, self._waiting(run_id)[0].id, lambda _: None)

    def approval(self, run_id: str) -> JsonValue:
        """Raises `InputError` while an edit cannot work."""
        if problems := self.review(run_id).problems:
            raise InputError(f"The plan cannot be built yet. {next(iter(problems.values()))}")
        return True

    def _waiting(self, run_id: str) -> tuple[Run, "Designed"]:
        from ..pipeline.reviewing import designed_in

        run = self._access.run(run_id)
        if run.question is None or run.question.sort != "review":
            raise ConflictError(reviews.OVER)
        return run, designed_in(RunLedger(self._access.database, run.id))

    def _change(self, run_id: str, change: Callable[["Designed", Rows], Rows]) -> None:
        from ..pipeline.reviewing import ROWS

        run, first = self._waiting(run_id)

        def changed(edits: str | None) -> str:
            return ROWS.dump_json(change(first, first.rows(edits)), exclude_defaults=True).decode()

        reviews.change_edits(self._access.database, run.id, changed)
