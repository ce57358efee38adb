"""Turns one wish into one edit, by asking a small model.

Its grammars offer only the parts that a wish mentions, and only the wish's own words as new
names. So it can misread a wish, but cannot touch or invent anything else.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from ...stacks.webapp.blueprint import Blueprint, Entity, Field
from ...stacks.webapp.names import snake
from ..designer.colours import colours_in, to_hex
from ..designer.interview.grammars import one_of
from ..prompts import briefing, by_example
from ..tasks import Crew
from ..wording import (
    folded,
    label,
    line,
    numbered,
    plural,
    singular,
    stem,
    stems,
    words,
)
from .patching import Data
from .readings import QUOTED, Reading, readings_of

Part = TypeVar("Part")

VERBS = "add|rename|remove|delete|drop|change|make|show|call|use|set|let|give|put|send|sort|hide"
_EDGES = stems(f"{VERBS.replace('|', ' ')} a an the to from for of in on as and with it please")
_ABOUT_TABLES = stems(
    "table list section whole all app we i don t do not no need want any more longer get rid"
)
_ASKING = stems(
    "i we also should would could must can like want need have keep track new field table"
)
_OTHER = "something else"
_TYPES = {
    "a short text": "text",
    "a long text": "long_text",
    "a whole number": "integer",
    "a decimal number": "number",
    "an amount of money": "money",
    "yes or no": "boolean",
    "a date": "date",
    "a date and time": "datetime",
    "an email address": "email",
    "a web address": "url",
    "a phone number": "phone",
    "a picture": "image",
    "a file": "file",
    "one of a few options": "choice",
}
# Asked about these, it mostly says a short text.
_TYPE_BY_LAST_WORD = {
    word: kind
    for kind, last_words in {
        "date": "date deadline birthday",
        "money": "price cost fee budget salary",
        "email": "email",
        "phone": "phone",
        "url": "url website",
        "image": "photo picture image logo",
    }.items()
    for word in last_words.split()
}
_OPTIONS = r"""root ::= option ("|" option){1,5}
option ::= [A-ZÀ-Þ0-9] [A-Za-zÀ-ÿ0-9 -]{0,19}"""
_COLUMNS = r"""root ::= "name text" (", " column){1,5}
column ::= [a-z]{2,14} ("_" [a-z]{2,14})? " " type
type ::= "text" | "integer" | "money" | "boolean" | "date" | "email" | "phone" """
_BEYOND = (
    "The built-in model can only change tables, fields, options, colours and the title, "
    "and add a board or a calendar"
)


class UnmetError(Exception):
    """Its text says why, to the user."""


@dataclass(frozen=True)
class Edit:
    patch: Data
    summary: str
    need: str = ""
    met_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class Questions:
    wish: str
    app: Blueprint
    crew: Crew

    def edit(self) -> Edit:
        kinds: dict[Reading, Callable[[], Edit]] = {
            "add a field": self._add_field,
            "add a table": self._add_table,
            "add an option": self._add_option,
            "add a board or a calendar": self._add_view,
            "rename something": self._rename,
            "remove something": self._remove,
            "change the app's colour": self._colour,
            "change the app's title": self._title,
        }
        offered: dict[str, Callable[[], Edit]]
        offered = {reading: kinds[reading] for reading in readings_of(self.wish, self.app)}
        if not offered:
            raise UnmetError(_BEYOND)
        answer = self.crew.model.ask(
            by_example("change/small/kind", f"Request: {self.wish}\nKind of change?"),
            purpose="Reading the request",
            max_tokens=40,
            grammar=one_of([*offered, _OTHER]),
        )
        if answer.strip() not in offered:
            raise UnmetError(_BEYOND)
        return offered[answer.strip()]()

    def _add_field(self) -> Edit:
        entities = self._mentioned({e.plural: e for e in self.app.entities})
        entities = entities or {entity.plural: entity for entity in self.app.entities}
        entity = self._choose("Which table gets the new field?", entities)
        name = singular(self._name("What is the new field called?", but=[entity.name]))
        if any(stems(name) == stems(field.name) for field in entity.fields):
            return Edit({}, "")
        kind = _TYPE_BY_LAST_WORD.get(words(name)[-1])
        kind = kind or self._choose(f"What does “{name}” hold?", _TYPES)
        field: Data = {"name": name, "type": kind}
        if kind == "choice":
            options = self._ask(f"List the options of “{name}”, with | between them.", _OPTIONS)
            names = filter(None, (line(option) for option in options.split("|")))
            field["choices"] = list({folded(option): option for option in names}.values())
        key = numbered(snake(name, "field"), {other.id for other in entity.fields}, "_")
        views = {
            view.type: {"fields": [*view.fields, key]}
            for view in entity.views
            if 0 < len(view.fields) < 12 and kind not in ("long_text", "file")
        }
        patch = {"entities": {entity.id: {"fields": {key: field}, "views": views}}}
        need = f"{entity.plural} have a field “{name}”, whose value is kept."
        summary = f"{entity.plural} now have the field “{name}”."
        return Edit(patch, summary, need, (f"field:{entity.id}.{key}",))

    def _add_table(self) -> Edit:
        name = singular(self._name("What does the new table keep?"))
        if any(stems(name) == stems(entity.name) for entity in self.app.entities):
            return Edit({}, "")
        columns = self._ask(f"List the columns of a table of {plural(name).lower()}.", _COLUMNS)
        pairs = (column.strip().partition(" ") for column in columns.split(","))
        fields: Data = {key: {"type": kind} for key, _, kind in pairs if key != "id"}
        fields["name"] = {"type": "text", "required": True}
        # Who may see it is not asked, so it is no more open than the main table.
        shared = not {"anyone", "signed_in"}.isdisjoint(self.app.entities[0].grants.read)
        who = {"read": ["signed_in" if shared else "creator"], "create": ["signed_in"]}
        who |= {"update": ["creator"], "delete": ["creator"]}
        key = numbered(snake(name, "item"), {*self.app.by_id, "user"}, "_")
        patch = {"entities": {key: {"name": name, "fields": fields, "permissions": who}}}
        need = f"Add and list {plural(name).lower()}."
        return Edit(patch, f"There is a new table, {plural(name)}.", need, (f"list:{key}",))

    def _add_option(self) -> Edit:
        choices = {name: pair for name, pair in self._fields().items() if pair[1].choices}
        named = {k: pair for k, pair in choices.items() if self._mentions(pair[1].name)}
        entity, field = self._choose("Which field gets the new option?", named or choices)
        if field.transitions:
            raise UnmetError(
                f"“{field.name}” has a workflow, which the built-in model cannot extend"
            )
        name = self._name("What is the new option called?", but=[field.name, entity.name])
        if folded(name) in map(folded, field.choices):
            return Edit({}, "")
        patch = _of_field(entity, field, {"choices": [*field.choices, name]})
        return Edit(patch, f"“{field.name}” now has the option “{name}”.")

    def _add_view(self) -> Edit:
        kinds = self._mentioned({"board": "board", "kanban": "board", "calendar": "calendar"})
        kind = self._choose("Which is wanted?", {kind: kind for kind in kinds.values()})
        types = ("choice",) if kind == "board" else ("date", "datetime")
        tables = self._mentioned({entity.plural: entity for entity in self.app.entities})
        fitting = {
            said: (entity, field)
            for said, (entity, field) in self._fields().items()
            if field.type in types and field.written and (not tables or entity.plural in tables)
        }
        if not fitting:
            needed = "a field with options" if kind == "board" else "a date field"
            raise UnmetError(f"A {kind} needs {needed}. Ask for that first")
        named = {said: pair for said, pair in fitting.items() if self._mentions(pair[1].name)}
        entity, field = self._choose(f"Which field arranges the {kind}?", named or fitting)
        if (has := entity.view(kind)) and has.field == field.id:
            return Edit({}, "")
        patch = {"entities": {entity.id: {"views": {kind: {"field": field.id}}}}}
        text = f"{entity.plural} are shown on a {kind}, by “{field.name}”."
        return Edit(patch, text, text, (f"view:{entity.id}.{kind}",))

    def _rename(self) -> Edit:
        entity, field, option = self._choose("What is to be renamed?", self._targets())
        was = option or (field or entity).name
        name = self._name(f"What is the new name of “{was}”?", but=[was])
        patch: Data
        if field and option:
            choices = [name if choice == option else choice for choice in field.choices]
            patch = _of_field(entity, field, {"choices": choices})
        elif field:
            patch = _of_field(entity, field, {"name": name})
        else:
            name = singular(name)
            patch = {"entities": {entity.id: {"name": name, "plural": plural(name)}}}
        return Edit(patch, f"“{was}” is now called “{name}”.")

    def _remove(self) -> Edit:
        entity, field, option = self._choose("What is to be removed?", self._targets())
        rest = stems(self.wish) - stems(f"{entity.name} {entity.plural}") - _EDGES - _ABOUT_TABLES
        if not field and rest:
            # "Remove the search box from issues" mentions a table, and must not cost it.
            raise UnmetError(_BEYOND)
        patch: Data = {"entities": {entity.id: None}}
        if field and option:
            change: Data = {"choices": [choice for choice in field.choices if choice != option]}
            change["default"] = "" if field.default == option else field.default
            moves = (move for move in field.transitions if option not in (move.source, move.target))
            patch = _of_field(entity, field, change | {"transitions": list(moves)})
        elif field:
            patch = _of_field(entity, field, None)
        return Edit(patch, f"“{option or (field.name if field else entity.plural)}” is removed.")

    def _colour(self) -> Edit:
        colours = {name: to_hex(name) for name in colours_in(self.wish)}
        parts = {"the whole app": "primary", "the background": "background", _OTHER: ""}
        if not colours or not (key := self._choose("What is to get the colour?", parts)):
            raise UnmetError(_BEYOND)
        name = self._choose("Which is the new colour?", {name: name for name in colours})
        text = f"The {'main' if key == 'primary' else key} colour is {name}."
        return Edit({"theme": {key: colours[name]}}, text, text)

    def _title(self) -> Edit:
        title = self._name("What is the app's new title?", but=[self.app.title], words=6)
        return Edit({"title": title}, f"The app is now called “{title}”.")

    def _fields(self) -> dict[str, tuple[Entity, Field]]:
        return {
            f"the field {field.name} of {entity.plural}": (entity, field)
            for entity in self.app.entities
            for field in entity.fields
        }

    def _targets(self) -> dict[str, tuple[Entity, Field | None, str]]:
        found: dict[str, tuple[Entity, Field | None, str]] = {}
        for said, (entity, field) in self._fields().items():
            if self._mentions(field.name):
                found[said] = entity, field, ""
            for option in filter(self._mentions, field.choices):
                found[f"the option {option} of {said}"] = entity, field, option
        for entity in self.app.entities:
            if self._mentions(entity.name) or self._mentions(entity.plural):
                found[f"the table {entity.plural}"] = entity, None, ""
        # "Remove supplier tickets" is not about suppliers, nor about a field called Ticket.
        named = _telling(self.wish)
        as_table = [word for word in named if word not in _ABOUT_TABLES]
        if exact := {
            said: (entity, field, option)
            for said, (entity, field, option) in found.items()
            if _telling(option or (field or entity).name) in (named, None if field else as_table)
        }:
            found = exact
        if found:
            found[_OTHER] = self.app.entities[0], None, _OTHER
        return found

    def _mentioned(self, parts: Mapping[str, Part]) -> dict[str, Part]:
        return {name: part for name, part in parts.items() if self._mentions(name)}

    def _mentions(self, name: str) -> bool:
        return bool(stems(name)) and stems(name) <= stems(self.wish)

    def _name(self, question: str, but: Iterable[str] = (), words: int = 3) -> str:
        """What it quotes, or else a few of its words in a row."""
        spans = QUOTED.findall(self.wish)
        taken = [stems(name) for name in but]
        quoted = [span for span in spans if stems(span) not in taken]
        said = re.findall(r"\w[\w'’&-]*", self.wish)
        spans = quoted or [
            " ".join(said[start : start + length])
            for start in range(len(said))
            for length in range(1, min(words, len(said) - start) + 1)
            if not stems(said[start]) <= _EDGES and not stems(said[start + length - 1]) <= _EDGES
        ]
        # "Room to Place" is no name, though "To do" in quotes is.
        spans = [span for span in spans if not re.search(r"\w (to|as|called|named) ", span)]
        names = {span: label(span) for span in spans if label(span) and stems(span) not in taken}
        plain = {span: name for span, name in names.items() if not stems(span) & _ASKING}
        return self._choose(question, names if quoted else plain or names, listed=False)

    def _choose(self, question: str, options: Mapping[str, Part], listed: bool = True) -> Part:
        if not options:
            raise UnmetError("The built-in model found nothing in the app that it names")
        answer = next(iter(options))
        if len(options) > 1:
            answer = self._ask(question, one_of(options), options if listed else ())
        if answer not in options or answer == _OTHER:
            raise UnmetError(_BEYOND)
        return options[answer]

    def _ask(self, question: str, grammar: str, options: Iterable[str] = ()) -> str:
        context = {"wish": self.wish, "question": question, "options": list(options)}
        messages = briefing("change/small/detail", **context)
        ask = self.crew.model.ask
        return ask(messages, purpose="Reading the request", max_tokens=120, grammar=grammar).strip()


def _telling(text: str) -> list[str]:
    return [word for word in map(stem, words(text)) if word not in _EDGES]


def _of_field(entity: Entity, field: Field, change: Data | None) -> Data:
    return {"entities": {entity.id: {"fields": {field.id: change}}}}
