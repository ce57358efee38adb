"""What the command prints: progress on standard error, and the result on standard output."""

import json
import re
import shlex
import sys
import textwrap
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ..core.brief import MAX_DESCRIPTION
from ..core.data import Dataset, Loaded
from ..core.equipment import Tool, ToolStatus
from ..core.errors import InputError
from ..core.events import Event
from ..core.outcome import Outcome
from ..core.progress import Progress
from ..core.report import ASIDES, Check, CheckStatus, Verdict, asides_of
from ..core.text import decode
from ..core.wording import ASIDE_NAMES, VERDICT_MEANINGS, duration, reasons_skipped, spending

if TYPE_CHECKING:
    from ..runs import ProjectView
    from ..runs.blocking import MayDrop

_EXIT: dict[Verdict | None, int] = {"verified": 0, "runs": 0, "failed": 1, "unchecked": 3, None: 4}
_COLOURS = {"verified": "green", "runs": "green", "failed": "red", "unchecked": "yellow"}
_MARKS: dict[CheckStatus, tuple[str, str]] = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "skipped": ("-", "yellow"),
}
_TOOL_MARKS: dict[ToolStatus, tuple[str, str]] = {
    "ready": ("✓", "green"),
    "on_first_use": ("↓", "cyan"),
    "missing": ("-", "yellow"),
    "unknown": ("?", "yellow"),
}
_NOT_IN_JSON: dict[str, Any] = {
    "checks": {"__all__": {"title", "log"}},
    **{name: {"checks": {"__all__": {"title", "log"}}} for name in ASIDES},
    "requirements": {"__all__": {"quote", "tests", "met_by", "reason", "findings"}},
}
_OF_CHANGES = {"summary": True, "changed": True, "conflicts": True}
_MOST_LISTED = 40
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def ask_for_description() -> str:
    """One line from a terminal, or all that a pipe holds."""
    if sys.stdin is None:
        return ""
    print("What do you want to build?", file=sys.stderr, flush=True)
    if sys.stdin.isatty():
        return sys.stdin.readline()
    # A character takes at most four bytes, so this is enough to know that there are too many.
    data = sys.stdin.buffer.read(most := 4 * MAX_DESCRIPTION + 4)
    if len(data) == most:
        raise InputError(f"The description is over {MAX_DESCRIPTION:,} characters. Shorten it.")
    return decode(data, "The description")


def watching(
    job: Callable[[Callable[[Event], None]], Outcome], *, verbose: bool = False
) -> Outcome:
    """Show the job's progress until it ends or is interrupted."""
    from ..runs import Interrupted

    try:
        with _live_progress(verbose) as on_event:
            return job(on_event)
    except Interrupted as interrupted:
        outcome: Outcome = interrupted.outcome
        return outcome


def asking_before_loss(
    job: Callable[[Callable[[Event], None], "MayDrop"], Outcome], *, allowed: bool, verbose: bool
) -> Outcome:
    """As `watching`. The job stops at the question, so that no spinner draws over it."""
    asked: list[str] = []
    seen: set[tuple[int, str]] = set()

    def attempt(may_drop: "MayDrop") -> Outcome:
        def with_news(on_event: Callable[[Event], None]) -> Outcome:
            def if_new(event: Event) -> None:
                if event.kind == "call" or (event.number, event.text) not in seen:
                    seen.add((event.number, event.text))
                    on_event(event)

            return job(if_new, may_drop)

        return watching(with_news, verbose=verbose)

    def unless_allowed(losses: Sequence[str]) -> bool | None:
        asked[:] = () if allowed else losses
        return allowed or None

    outcome = attempt(unless_allowed)
    if not asked or sys.stdin is None or not sys.stdin.isatty():
        return outcome
    console = _console(stderr=True)
    _say(console, _text("This change would delete data:", "bold yellow"))
    for loss in asked:
        _say(console, _text(f"  {loss}"))
    print("Go on? [y/N] ", end="", file=sys.stderr, flush=True)
    agreed = sys.stdin.readline().strip().lower() in ("y", "yes")
    # The answer is for what was shown, and for nothing else.
    return attempt(lambda losses: agreed if list(losses) == asked else None)


@contextmanager
def _live_progress(verbose: bool) -> Iterator[Callable[[Event], None]]:
    console = _console(stderr=True)
    began = time.monotonic()
    spinner = Spinner("dots", style="cyan")
    progress = Progress()
    told: set[str] = set()  # Activities that go at once take turns, and a log needs each once.

    def status() -> RenderableType:
        figures = f"{duration(time.monotonic() - began)} · {progress.tokens:,} tokens"
        cells: list[RenderableType] = [spinner, _text(progress.phase or "starting", "bold")]
        cells += [_text(figures, "dim"), _text(progress.activity)]
        if progress.fraction is not None:
            cells.append(ProgressBar(total=1, completed=progress.fraction, width=20))
        row = Table.grid(padding=(0, 1))
        row.add_row(*cells)
        return row

    def on_event(event: Event) -> None:
        nonlocal progress
        before, progress = progress, progress.after([event])
        if event.kind in ("phase", "round"):
            told.clear()
        if event.kind == "phase" and event.data["status"] == "started":
            figures = f"  {duration(time.monotonic() - began)} · {progress.tokens:,} tokens"
            _say(console, _text(event.text, "bold") + _text(figures, "dim"))
        elif event.kind == "check":
            _say(console, _check_line(progress.checks[-1]))
        elif event.kind in ("notice", "mend"):
            _say(console, _text(f"  {event.text}", "yellow" if event.kind == "notice" else "dim"))
        elif event.kind == "kind":
            _say(console, _text(f"  {event.text} ") + _text("(--kind chooses another)", "dim"))
        elif event.kind == "message":
            _say(console, _text(f"  {progress.messages[-1]}", "dim"))
        elif event.kind == "round":
            _say(console, _text(f"  {event.text}", "cyan"))
        elif verbose and event.kind in ("action", "call"):
            _say(console, _text(f"  {event.text}", "blue" if event.kind == "action" else "dim"))
        elif verbose and event.kind == "observation":
            _say(console, _text(textwrap.indent(str(event.data["output"]), "    "), "dim"))
        elif not console.is_terminal and progress.activity not in ("", before.activity, *told):
            told.add(progress.activity)
            _say(console, _text(f"  {progress.activity}", "dim"))

    if not console.is_terminal:
        yield on_event
        return
    with Live(console=console, get_renderable=status, transient=True, redirect_stdout=False):
        yield on_event


def conclude(
    outcome: Outcome, *, as_json: bool, output: Path | None = None, command: str = "build"
) -> int:
    """Print the result, and return the exit status."""
    if outcome.error:
        _say(_console(stderr=True), _text(outcome.error, "red" if outcome.verdict else "yellow"))
    changes = command in ("change", "undo")
    if as_json:
        left_out = _NOT_IN_JSON | ({} if changes else _OF_CHANGES)
        left_out |= {} if outcome.data else {"data": True}
        print(json.dumps(outcome.model_dump(mode="json", exclude=left_out)))
        return _EXIT[outcome.verdict]
    lines = list(_change_summary(outcome, command) if changes else _summary(outcome, output))
    if command == "import" and outcome.name:
        lines.append(
            _text(f"\nIt is the project {outcome.name}. Open it with: repowright ui", "bold")
        )
    for line in lines:
        _say(_console(), line)
    return _EXIT[outcome.verdict]


def show_history(views: Sequence["ProjectView"]) -> None:
    if not views:
        _say(_console(), _text('No projects yet. Try: repowright build "a reading list"'))
        return
    table = Table("Name", "Title", "Status", "Started", box=None, pad_edge=False)
    table.columns[0].no_wrap = True
    for view in views:
        started = view.run.created_at.astimezone().strftime("%Y-%m-%d %H:%M")
        status = _text(view.status, _COLOURS.get(view.status, ""))
        table.add_row(_text(view.project.name), _text(view.project.title), status, started)
    _console().print(table)


def show_proposal(found: Dataset | None, *, as_json: bool) -> int:
    if as_json:
        print(json.dumps({"dataset": found and found.model_dump(), "error": None}))
    elif found:
        _say(_console(), _text(found.proposal))
        option = shlex.join(["--dataset", found.name])
        _say(_console(), _text(f"\nIf its licence suits you, build with: {option}", "bold"))
    else:
        _say(_console(), _text("Nothing on the hub fits. Attach a table, or go without."))
    return 0 if found else 1


def show_equipment(tools: Sequence[Tool], *, as_json: bool) -> int:
    """Gives the exit status."""
    lacking = any(tool.is_lacking for tool in tools)
    if as_json:
        listed = [tool.model_dump() for tool in tools]
        print(json.dumps({"ready": not lacking, "tools": listed, "error": None}))
        return _EXIT["unchecked" if lacking else "runs"]
    width, lines = max(len(tool.title) for tool in tools), []
    for tool in tools:
        mark, colour = ("✗", "red") if tool.is_lacking else _TOOL_MARKS[tool.status]
        title = _text(f"{mark} ", colour) + _text(f"{tool.title:{width}}  ", "bold")
        lines.append(title + _text(tool.summary))
        lines += [_text(" " * (width + 4) + line, "dim") for line in tool.advice.splitlines()]
    closing = "Get what is marked ✗, then run this again." if lacking else "It is ready to build."
    for line in (*lines, _text(f"\n{closing}", "bold")):
        _say(_console(), line)
    return _EXIT["unchecked" if lacking else "runs"]


def tell(text: str, style: str = "", *, stderr: bool = False) -> None:
    _say(_console(stderr=stderr), _text(text, style))


def _mapping(table: Loaded) -> Iterator[Text]:
    yield _text(f"\n{table.summary}", "yellow" if table.problem or table.rejected else "bold")
    for mapped in table.columns:
        field = f"{mapped.name} ({mapped.type})" if mapped.field else "left out"
        yield _text(f"  {mapped.column} → {field}") + _text(f"  {mapped.note}".rstrip(), "dim")
    yield from (_text(f"  {rejected}", "yellow") for rejected in table.first_rejected)
    if more := table.rejected - len(table.first_rejected):
        yield _text(f"  and {more:,} more", "yellow")


def _summary(outcome: Outcome, output: Path | None) -> Iterator[Text]:
    if outcome.verdict is None:
        yield _text(f"{outcome.state.capitalize()}.")
        if outcome.name:
            options = ["--name", outcome.name, *(["--output", str(output)] if output else [])]
            yield _text(f"Go on with: repowright build {shlex.join(options)} --resume")
        if outcome.state == "paused":
            yield _text("Add --max-tokens or --max-cost to raise a cap, or name another model.")
        return
    for table in outcome.data:
        yield from _mapping(table)
    yield from _evidence(outcome)
    if outcome.zip and outcome.directory and outcome.commands:
        yield _text(f"\nWrote {_short(outcome.zip)} and its folder. To try it:", "bold")
        folder = shlex.quote(_short(outcome.directory))
        yield _text(f"  cd {folder} && {outcome.commands.setup} && {outcome.commands.start}")
        yield _text("  REPORT.html there tells what was proven, for any reader.", "dim")


def _change_summary(outcome: Outcome, command: str) -> Iterator[Text]:
    if outcome.verdict is None:
        yield _text(f"{outcome.state.capitalize()}. The folder is as it was.")
        yield _text("The same command goes on from here, and pays for nothing twice.")
        if outcome.state == "paused":
            yield _text("Add --max-tokens or --max-cost to raise a cap, or name another model.")
        return
    if outcome.summary:
        yield _text(f"\n{outcome.summary}", "bold")
    if outcome.directory is None or not (outcome.changed or outcome.conflicts):
        return
    yield from (_text(f"  {path}", "dim") for path in outcome.changed[:_MOST_LISTED])
    if (more := len(outcome.changed) - _MOST_LISTED) > 0:
        yield _text(f"  and {more:,} more", "dim")
    yield from _evidence(outcome) if outcome.checks else map(_text, outcome.notes)
    if outcome.conflicts:
        yield _text("\nConflicts, where your side was kept", "bold yellow")
        yield from (_text(f"  {path}") for path in outcome.conflicts)
        yield _text(f"  The dashboard shows both sides, in the project {outcome.name}.", "dim")
    if command == "change":
        yield _text(f"\nTo take it back: repowright undo {shlex.quote(_short(outcome.directory))}")


def _evidence(outcome: Outcome) -> Iterator[Text]:
    if outcome.verdict is None or not outcome.checks:
        return
    verdict = _text(f"\n{outcome.verdict}", f"bold {_COLOURS[outcome.verdict]}")
    yield verdict + _text(f": {VERDICT_MEANINGS[outcome.verdict]}")
    yield _text(f"{duration(outcome.seconds)} · {spending(outcome.usage)}", "dim")
    for check in outcome.checks:
        for finding in check.findings if check.status == "failed" else ():
            yield _text(f"  {check.name}: {finding}", "red")
    if outcome.verdict == "unchecked":
        yield from (_text(f"  {reason}", "yellow") for reason in reasons_skipped(outcome.checks))
    for title, aside in asides_of(outcome).items():
        status = _text(ASIDE_NAMES[aside.status].lower(), _COLOURS.get(aside.status, ""))
        yield _text(f"\n{title}: ", "bold") + status
        yield _text(f"  {aside.summary}", "dim")
        for check in (check for check in aside.checks if check.status == "failed"):
            yield from (_text(f"  {check.name}: {finding}", "red") for finding in check.findings)
    if outcome.requirements:
        yield _text("\nRequirements", "bold")
        for need in outcome.requirements:
            yield _text(f"  {need.id} {need.text} ") + _text(f"({need.status})", "dim")
            if need.reason and need.status != "proven":
                yield _text(f"     {need.reason}", "yellow")
    if outcome.undelivered:
        yield _text("\nNot delivered", "bold")
        yield from (_text(f"  {part}") for part in outcome.undelivered)
    told = {table.summary for table in outcome.data}
    if notes := [note for note in outcome.notes if note not in told]:
        yield _text("\nGood to know", "bold")
        yield from (_text(f"  {note}") for note in notes)


def _check_line(check: Check) -> Text:
    mark, colour = _MARKS[check.status]
    detail = "skipped" if check.status == "skipped" else f"{check.seconds:.1f} s"
    return _text(f"  {mark} ", colour) + _text(f"{check.title} ") + _text(detail, "dim")


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _text(text: str, style: str = "") -> Text:
    """Models' and tools' words are never markup, and never reach the terminal as escapes."""
    return Text.assemble((_CONTROLS.sub("", text), style))


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, highlight=False)


def _say(console: Console, text: Text) -> None:
    # Under a non-UTF-8 locale, a title in Chinese must not cost the user the result.
    text.plain = text.plain.encode(console.encoding, errors="replace").decode(console.encoding)
    console.print(text, soft_wrap=True)
