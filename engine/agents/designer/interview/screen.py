"""Asks a small model what the main screen shows, and gives the design what that screen needs."""

from dataclasses import dataclass

from ....core.events import Notify
from ....stacks.webapp.blueprint import USER, Blueprint, Entity, Field, View
from ....stacks.webapp.names import snake
from ...wording import label, plural, singular, stem, stems
from ..growing import changed, with_entity
from . import grammars
from .examples import with_rows
from .questions import Questions
from .signs import STAGES, end_of, is_named, last_word, start_of, workflow_of

_KINDS = {
    "table": "table",
    "kanban board": "board",
    "calendar": "calendar",
    "catalogue": "cards",
    "feed": "feed",
}
# A longer description has named its own records, so what they lack is the model's fancy.
_SHORT = 200


@dataclass(frozen=True)
class Screen:
    view: str = "table"
    noun: str = ""
    """What it shows, in the singular."""


def ask_screen(questions: Questions, app: Blueprint) -> Screen:
    grammar, purpose = grammars.screen(_KINDS), "Choosing the main screen"
    reply = questions.ask_by_example("screen", [questions.gist], grammar, purpose)
    kind, _, noun = reply.removeprefix("a ").partition(" of ")
    # A model that has made a table of the screen has already said which one it is.
    view = next(filter(None, map(_screen_in, app.entities)), _KINDS.get(kind, "table"))
    return Screen(view, singular(label(noun)))


def _screen_in(entity: Entity) -> str | None:
    name = stem(entity.name)
    if name in ("kanban", "kanbanboard") or (name == "board" and workflow_of(entity)):
        return "board"
    return "calendar" if name == "calendar" and not is_named(entity) else None


def shown_by(screen: Screen, app: Blueprint) -> Entity | None:
    """The table that bears the noun's name, or else ends in one of its words."""
    exact = (entity for entity in app.entities if stem(entity.name) == stem(screen.noun))
    near = (entity for entity in app.entities if last_word(entity) in stems(screen.noun))
    return next(exact, next(near, None))


def with_lead(
    app: Blueprint, screen: Screen, questions: Questions, notify: Notify
) -> tuple[Blueprint, str | None]:
    """With a board or a calendar first, if that is the main screen; and its entity's id."""
    if screen.view not in ("board", "calendar"):
        return app, None
    app = _without_screens(app, notify)
    sign = workflow_of if screen.view == "board" else start_of
    is_short = len(questions.description) < _SHORT
    entity = shown_by(screen, app)
    if not entity and is_short and (entity := _new_table(app, screen, questions)):
        notify("mend", f"Added the table {entity.name}, for the {screen.view} to show.")
        app = changed(app, entities=(*app.entities, entity))
    if not entity or not (is_short or sign(entity)):
        fitting = (e for e in app.entities if is_named(e) and sign(e))
        entity = next(fitting, app.entities[0] if is_short else None)
    if not entity:
        return app, None
    entity, view = (_board if screen.view == "board" else _calendar)(entity, notify)
    others = (other for other in app.entities if other.id != entity.id)
    app = changed(app, entities=(entity, *others))
    return with_entity(app, entity.id, views=(view,)), entity.id


def _without_screens(app: Blueprint, notify: Notify) -> Blueprint:
    screens = {entity.id for entity in app.entities if _screen_in(entity)}
    kept = [entity for entity in app.entities if entity.id not in screens]
    if not kept or any(field.target in screens for entity in kept for field in entity.fields):
        return app
    for entity in filter(_screen_in, app.entities):
        notify("mend", f"Left out a table called {entity.name}: the app has that screen itself.")
    needs = [need for need in app.requirements if screens.isdisjoint(need.entities)]
    return changed(app, entities=kept, requirements=needs)


def _new_table(app: Blueprint, screen: Screen, questions: Questions) -> Entity | None:
    name, many = screen.noun, plural(screen.noun)
    taken = {text.casefold() for e in app.entities for text in (e.id, e.plural)}
    is_record = len(many) > 3 and stems(name).isdisjoint({USER, "board", "kanban", "calendar"})
    if not is_record or {snake(name, "item"), many.casefold()} & taken:
        return None
    main = app.entities[0]
    fields = [
        Field(id="title", name="Title", type="text", required=True),
        Field(id="description", name="Description", type="long_text"),
    ]
    if screen.view == "board":
        urgency = ("Low", "Medium", "High")
        fields.append(Field(id="priority", name="Priority", type="choice", choices=urgency))
        if app.sign_in:
            fields.append(Field(id="assignee", name="Assignee", type="reference", target=USER))
        fields.append(Field(id="due", name="Due", type="date"))
    if is_named(main) and main.id not in {"status", "start", *(field.id for field in fields)}:
        fields.insert(1, Field(id=main.id, name=main.name, type="reference", target=main.id))
    entity = Entity(
        id=snake(name, "item"), name=name, plural=many, access=main.access, fields=tuple(fields)
    )
    return with_rows(entity, fields[:1], questions)


def _board(entity: Entity, notify: Notify) -> tuple[Entity, View]:
    named = (f for f in entity.fields if f.choices and "status" in f.id.split("_"))
    field = workflow_of(entity) or next(named, None)
    if not field:
        field = Field(id="status", name="Status", type="choice", required=True, choices=STAGES)
        entity = _with(entity, field, "board", notify)
    return entity, View(type="board", field=field.id)


def _calendar(entity: Entity, notify: Notify) -> tuple[Entity, View]:
    dated = (f for f in entity.fields if f.type in ("date", "datetime"))
    field = start_of(entity) or next(dated, None)
    if not field:
        field = Field(id="start", name="Start", type="datetime", required=True)
        entity = _with(entity, field, "calendar", notify)
    # A row with no start would be on no day.
    fields = [changed(f, required=True) if f == field else f for f in entity.fields]
    end = end_of(entity, field)
    view = View(type="calendar", field=field.id, end=end.id if end else None)
    return changed(entity, fields=fields), view


def _with(entity: Entity, field: Field, view: str, notify: Notify) -> Entity:
    """In place of one of that name, which has the wrong type."""
    notify("mend", f"Gave {entity.name} a “{field.name}”, which its {view} needs.")
    return changed(entity, fields=(*(f for f in entity.fields if f.id != field.id), field))
