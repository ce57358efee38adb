"""QA of a web app: it writes the tests, rules on disputes, and looks at the pages.

No task of its holds the code.
"""

import base64
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO

from ...core.errors import ReplyError
from ...core.report import Finding, RequirementResult
from ...core.tree import Tree
from ...llm import Message
from ...stacks.acceptance import tests_by_requirement
from ...stacks.plan import ACCEPTANCE_PATH
from ...stacks.webapp.acceptance import inspect_tests
from ...stacks.webapp.names import NamedApp, NamedPage
from ..forms import Loose, Text
from ..loop import perform
from ..permissions import elided, keeping_tests
from ..prompts import briefing
from ..tasks import Crew, Note, Result, Role, Task
from ..wording import line
from ..workspace import Workspace
from . import desk

_WRITER = Role("team/qa", turns=4, tools=desk.TOOLS)
_REVISER = Role("team/qa", turns=3, must_change=False)
_MOST_PICTURES = 3
# Vendors charge by area. At this width a picture costs two fifths, and its text can still be read.
_PICTURE_WIDTH = 800


class _Flaw(Loose):
    picture: int
    problem: Text


class _Look(Loose):
    """What is visibly broken."""

    flaws: tuple[_Flaw, ...] = ()


def has_work(app: NamedApp) -> bool:
    return any(need.met_by or need.fixed for need in app.blueprint.requirements)


def write_tests(brief: str, app: NamedApp, crew: Crew) -> Result:
    result = _perform(_WRITER, "Writing the acceptance tests", brief, app, {}, crew, elided)
    if result.stopped:
        crew.notify("notice", f"The writer of the acceptance tests stopped: {result.stopped}.")
    text = result.changes.get(ACCEPTANCE_PATH)
    # A file that cannot even be read would fail an app that works.
    usable = text is not None and tests_by_requirement(text)
    return result if usable else result.model_copy(update={"changes": {}})


def read_notes(brief: str, app: NamedApp, tree: Tree, notes: Sequence[Note], crew: Crew) -> Result:
    """Before any test has run, so QA may still change each of them."""
    if ACCEPTANCE_PATH not in tree:
        return Result(changes={})
    title = "Reading the team's messages: the tests"
    return _perform(_REVISER, title, brief, app, tree, crew, elided, notes=notes)


def strengthen(
    brief: str, app: NamedApp, tree: Tree, weak: Sequence[RequirementResult], crew: Crew
) -> Result:
    """More tests for requirements whose tests pass but prove nothing. The old ones stay."""
    title = "Adding tests for what is unproven"
    return _perform(_REVISER, title, brief, app, tree, crew, keeping_tests(()), weak=weak)


def rule_on(
    brief: str, app: NamedApp, tree: Tree, cases: Sequence[tuple[Note, str]], crew: Crew
) -> Result:
    """Each case is a dispute, and how its test failed."""
    tests = [note.test for note, _ in cases]
    title = f"Ruling on {', '.join(tests)}"
    return _perform(_REVISER, title, brief, app, tree, crew, keeping_tests(tests), cases=cases)


def look(brief: str, pictures: Sequence[tuple[NamedPage, bytes]], crew: Crew) -> list[Finding]:
    """What is visibly broken on the custom pages. It is no check, and never fails an app."""
    pictures = pictures[:_MOST_PICTURES]
    if not pictures or not crew.model.profile.images:
        return []
    shown = [
        Message(
            role="user",
            text=f"Picture {number}: {named.page.title}. {line(named.page.custom, 400)}",
            image=base64.b64encode(_scaled_down(png)).decode(),
        )
        for number, (named, png) in enumerate(pictures, 1)
    ]
    try:
        reply = crew.model.ask(
            [*briefing("team/look", brief=brief), *shown],
            purpose="Looking at the screenshots",
            max_tokens=800,
            schema=_Look,
        )
        flaws = _Look.model_validate_json(reply).flaws
    except (ReplyError, ValueError):
        return []
    if not crew.model.profile.images:
        return []
    return [
        Finding(path=pictures[flaw.picture - 1][0].file, message=f"QA saw: {line(flaw.problem)}")
        for flaw in flaws[:6]
        if 1 <= flaw.picture <= len(pictures) and line(flaw.problem)
    ]


def _scaled_down(png: bytes) -> bytes:
    from PIL import Image

    with Image.open(BytesIO(png), formats=("PNG",)) as image:
        image.thumbnail((_PICTURE_WIDTH, image.height), Image.Resampling.LANCZOS)
        image.save(out := BytesIO(), "PNG")
    return out.getvalue()


def _perform(
    role: Role,
    title: str,
    brief: str,
    app: NamedApp,
    tree: Tree,
    crew: Crew,
    objection: Callable[[str, str | None, str, Tree], str | None],
    **more: object,
) -> Result:
    own = {path: file for path, file in tree.items() if path == ACCEPTANCE_PATH}
    tests = own[ACCEPTANCE_PATH].data.decode(errors="replace") if own else ""
    nothing: Mapping[str, object] = {"weak": (), "cases": (), "notes": ()}
    task = Task(
        role=role,
        title=title,
        context={"brief": brief, "app": app, "path": ACCEPTANCE_PATH, "tests": tests}
        | {**nothing, **more},
        workspace=Workspace(own, ACCEPTANCE_PATH.__eq__, objection),
        lint=lambda _, files: inspect_tests(files, app),
        owed=(ACCEPTANCE_PATH,),
        # In a ruling, a block of code may be only a quotation.
        focus=() if own else (ACCEPTANCE_PATH,),
        desk=desk.TeamDesk(desk.QA, brief, app, crew),
    )
    result = perform(task, crew)
    return Result(changes={}) if own and result.stopped else result
