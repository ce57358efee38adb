"""Reads the short lines of a sketch. A `ValueError` shows the right form."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

from ....stacks.webapp.blueprint import Param
from ....stacks.webapp.blueprint.custom import ParamType
from ....stacks.webapp.names import snake
from ...wording import label, line
from ..mend.fields import known_type

_OPTION = r"(?=(?:required|optional|unique|secret|min|max|default|set_by)\b)"
_FLAGS = ("required", "optional", "unique", "secret")
_LINKS = {"ref": "reference", "refs": "references", "parent": "reference"}
_LINKS |= {"reference": "reference", "references": "references"}
_ARROW = r"\s*(?:-?>|→)\s*"
_TOKEN = re.compile(r"""\[\s*\]|"[^"]*"|'[^']*'|[^\s{}()\[\]:,;|?][^{}()\[\]:,;|?]*|\S""")
_DEEPEST = 6


@dataclass(frozen=True)
class FieldLine:
    name: str
    type: str
    options: dict[str, str]
    choices: tuple[str, ...] = ()
    target: str = ""
    formula: str = ""
    parent: bool = False


@dataclass(frozen=True)
class MoveLine:
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    label: str
    by: str | None


@dataclass(frozen=True)
class ViewLine:
    type: str
    field: str
    end: str
    shown: tuple[str, ...]


def read_field(text: object) -> FieldLine:
    """`Cost: money, min 0`, `Bike: ref Bike`, `Size: S|M|L` or `Total: money = Cost * 2`."""
    given, colon, rest = line(text, 4000).partition(":") if isinstance(text, str) else ("", "", "")
    if not colon or not (name := label(given)):
        raise ValueError('a field is one string, such as "Cost: money, required, min 0"')
    head, *said = re.split(rf"\s*[,;]\s*{_OPTION}", rest.strip())
    if computed := re.fullmatch(r"(\w*)\s*=\s*(.+)", head):
        if "secret" in said:
            raise ValueError("a computed field cannot be secret")
        return FieldLine(name, known_type(computed[1]) or "number", {}, formula=computed[2])
    if "|" in head:
        if flagged := re.fullmatch(r"(.*\|.+?) (required|set_by .+|default .+)", head):
            head, said = flagged[1], [flagged[2], *said]
        listed = re.sub(r"^(?:choice|enum)\s*\((.*)\)$|^choice:? ", r"\1", head)
        return FieldLine(name, "choice", _options(said), choices=_alternatives(listed))
    word, _, target = head.partition(" ")
    if word in _LINKS:
        target, *more = re.split(rf"\s+{_OPTION}", target.strip() or name)
        options = _options([*more, *said])
        return FieldLine(name, _LINKS[word], options, target=target, parent=word == "parent")
    head, *more = re.split(rf"\s+{_OPTION}", head)
    if (kind := known_type(head)) in ("choice", "reference", "references"):
        raise ValueError("write a choice as A|B|C, and a reference as `ref Entity`")
    if not kind and re.search(r"[,;=]", head):
        raise ValueError("the options are required, unique, secret, min, max, default and set_by")
    # Any other word may be the name of an entity.
    return FieldLine(name, kind or "reference", _options([*more, *said]), target=head * (not kind))


def read_move(text: str) -> MoveLine:
    """`Booked|Paused > In work: Start, by Mechanic`"""
    move, *by = re.split(r",\s*by\b:?\s*", line(text), maxsplit=1)
    ends, _, button = move.partition(":")
    sides = re.split(_ARROW, ends)
    if len(sides) != 2:
        raise ValueError('a move is written "From > To: Button, by WHO"')
    sources, targets = map(_alternatives, sides)
    return MoveLine(sources, targets, button.strip(), by[0] if by else None)


def read_view(text: str) -> ViewLine:
    """`board Status: Owner, Due` or `calendar Starts > Ends`"""
    head, _, shown = line(text).partition(":")
    kind, _, fields = head.strip().partition(" ")
    start, end, *_ = [*re.split(_ARROW, fields.strip()), ""]
    names = tuple(name.strip() for name in shown.split(",") if name.strip())
    return ViewLine({"kanban": "board"}.get(kind.lower(), kind.lower()), start, end, names)


def read_contract(text: str, entity_id: Callable[[str], str]) -> tuple[Param, ...]:
    """`size?: s|m, bike: Bike, lines: {name: text}[]`. `entity_id` looks up a row's type."""
    tokens = [token.strip() for token in _TOKEN.findall(text)]
    if tokens[:1] == ["{"] and tokens[-1] == "}":
        tokens = tokens[1:-1]
    reader = _Contract(tokens[::-1], entity_id)
    params = reader.params(depth=1)
    if reader.left:
        raise reader.expected("a comma")
    return params


@dataclass
class _Contract:
    left: list[str]
    """The next token is last."""
    entity_id: Callable[[str], str]

    def params(self, depth: int) -> tuple[Param, ...]:
        if depth > _DEEPEST:
            raise ValueError("objects are nested too deeply")
        params = []
        while self.left and self.left[-1] != "}":
            key = snake(self._word("a key"), "value")
            optional = self._took("?")
            if not self._took(":"):
                raise self.expected(f"a colon and a type after {key}")
            shape = self._type(depth)
            many = 0
            while self.left and re.fullmatch(r"\[\s*\]", self.left[-1]):
                self.left.pop()
                many += 1
            required = not (self._took("?") or optional or shape.pop("nullable", False))
            shape.pop("nullable", None)
            params.append(
                Param.model_validate({"id": key, "required": required, "many": many, **shape})
            )
            if not (self._took(",") or self._took(";")):
                break
        return tuple(params)

    def expected(self, what: str) -> ValueError:
        rest = line(" ".join(reversed(self.left)), 40)
        place = f"at “{rest}”" if rest else "at the end"
        return ValueError(f"expected {what} {place}, as in `n?: integer, rows: {{name: text}}[]`")

    def _type(self, depth: int) -> dict[str, object]:
        if self._took("{"):
            fields = self.params(depth + 1)
            if not self._took("}"):
                raise self.expected("a closing brace")
            return {"type": "object", "fields": fields}
        bracketed = self._took("(")
        said = [self._word("a type")]
        while self._took("|"):
            said.append(self._word("a choice"))
        if bracketed and not self._took(")"):
            raise self.expected("a closing bracket")
        names = [word for word in said if word != "null"] or said
        shape: dict[str, object] = {"nullable": len(names) < len(said)}
        if len(names) > 1:
            return shape | {"type": "choice", "choices": names}
        # An entity may be called Price or Email, so a capital tries that first.
        kind = known_type(names[0]) or ""
        kind = {"markdown": "long_text", "image": "text", "file": "text"}.get(kind, kind)
        plain = kind in get_args(ParamType) and kind != "choice"
        if not (plain and names[0].islower()):
            try:
                row = self.entity_id(re.sub(r"^(ref|row) ", "", names[0]))
                return shape | {"type": "row", "entity": row}
            except ValueError:
                if not plain:
                    raise
        return shape | {"type": kind}

    def _word(self, what: str) -> str:
        if not self.left or self.left[-1][:1] in "{}()[]:,;|?":
            raise self.expected(what)
        return self.left.pop().strip("\"'")

    def _took(self, token: str) -> bool:
        return self.left[-1:] == [token] and bool(self.left.pop())


def _alternatives(text: str) -> tuple[str, ...]:
    names = (line(name.strip().strip('"'), 60) for name in text.split("|"))
    return tuple({name.casefold(): name for name in names if name}.values())


def _options(said: list[str]) -> dict[str, str]:
    options = {}
    for option in said:
        key, value = [*re.split(r"\s*[=:]\s*|\s+", option.strip(), maxsplit=1), ""][:2]
        if key not in (*_FLAGS, "min", "max", "default", "set_by") or (key in _FLAGS and value):
            raise ValueError(f"“{line(option, 40)}” is no option; put a comma between options")
        options[key] = value.strip("\"'")
    return options
