"""The blueprint so far, what went wrong on the way, and the look-up of names in it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

from ....stacks.webapp.blueprint import CREATOR, USER, Blueprint, Entity, Field, Role
from ....stacks.webapp.names import snake
from ...wording import folded, line, stem
from ..growing import explained

Named = TypeVar("Named", Entity, Field, Role)

_OPEN_GRANTS = {"anyone": "anyone", "everyone": "anyone", "signedin": "signed_in", CREATOR: CREATOR}
NOBODY = ("admin", "admins", "administrator", "nobody", "none", "")
_BUILT_IN = {"createdat": "created_at", "created": "created_at", "createdby": CREATOR}


class Unknown(ValueError):
    def __init__(self, name: str, what: str, known: Iterable[str]) -> None:
        super().__init__(f"“{line(name, 60)}” is no {what} (there are: {', '.join(known) or '-'})")
        self.name = name


def _empty() -> Blueprint:
    stand_in = Field(id="name", name="Name", type="text")
    entity = Entity(id="item", name="Item", plural="Items", fields=(stand_in,))
    return Blueprint(title="App", entities=(entity,))


@dataclass
class Progress:
    app: Blueprint = field(default_factory=_empty)
    findings: list[str] = field(default_factory=list)
    mends: list[str] = field(default_factory=list)
    undelivered: list[str] = field(default_factory=list)
    lost: set[str] = field(default_factory=set)
    """The names of the parts that were left out."""

    @contextmanager
    def part(self, what: str, *, name: str = "", instead: str = "it is left out") -> Iterator[None]:
        """A `ValueError` inside costs only this part."""
        try:
            yield
        except ValueError as error:
            # What only follows from an earlier fault would mislead the model.
            if not (isinstance(error, Unknown) and stem(snake(error.name, "x")) in self.lost):
                self.findings.append(f"{line(what, 160)}: {explained(error)}")
            if name:
                self.lost.add(stem(snake(name, "x")))
            loss = line(f"{line(what, 160)} was not designed soundly, so {instead}.")
            self.undelivered.append(loss)
            self.mends.append(loss)

    def entity(self, name: str) -> Entity:
        return named(name, self.app.entities, "entity")

    def grants(self, text: str, entity: Entity | None) -> tuple[str, ...]:
        """`creator, Mechanic, via Shop.Owner`. A word that is not understood grants nothing."""
        if not self.app.sign_in:
            return () if folded(text) in NOBODY else ("anyone",)
        said = (word.strip() for word in re.split(r"[,|]| or ", text))
        return tuple(dict.fromkeys(self._grant(w, entity) for w in said if folded(w) not in NOBODY))

    def _grant(self, word: str, entity: Entity | None) -> str:
        if folded(word) in _OPEN_GRANTS:
            return _OPEN_GRANTS[folded(word)]
        path = re.sub(r"^via[ :]\s*", "", word)
        if path == word and "." not in word:
            role = word.removeprefix("role:")
            own = find(word, [f for f in entity.fields if f.target == USER]) if entity else None
            if own and not find(role, self.app.roles):
                return f"via:{own.id}"
            return f"role:{named(role, self.app.roles, 'role').id}"
        if not entity:
            raise ValueError(f"“{word}” needs a row, and there is none here")
        steps = []
        for step in path.split("."):
            steps.append(column(step, entity))
            link = entity.field(steps[-1])
            entity = self.app.by_id.get(link.target or "", entity) if link else entity
        return CREATOR if steps == [CREATOR] and not link else f"via:{'.'.join(steps)}"


def find(name: str, parts: Iterable[Named]) -> Named | None:
    """By its name or id; failing that, in the other grammatical number."""
    listed = list(parts)
    for same in (folded, stem, lambda text: snake(text, "x")):
        wanted = same(name.strip())
        for part in listed:
            spellings = (part.name, part.id, part.plural if isinstance(part, Entity) else part.id)
            if wanted in map(same, spellings):
                return part
    return None


def named(name: str, parts: Iterable[Named], what: str) -> Named:
    listed = list(parts)
    if found := find(name, listed):
        return found
    raise Unknown(name, what, (part.name for part in listed))


def field_of(name: str, entity: Entity) -> Field:
    return named(name, entity.fields, f"field of {entity.name}")


def column(name: str, entity: Entity) -> str:
    """The id of a field, or of what the frame keeps for every row."""
    built_in = {**_BUILT_IN, CREATOR: CREATOR}.get(folded(name))
    return built_in if built_in and not find(name, entity.fields) else field_of(name, entity).id


def icon(name: str) -> str:
    return snake(name, "").replace("_", "-").strip("-")
