"""JSON merge patches over a design, whose lists are addressed by the ids of their parts.

What a patch does not name cannot alter, and an id cannot change.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from ..wording import folded, line

Data = dict[str, Any]


@dataclass(frozen=True)
class Keyed:
    key: str | None
    """The key that names each part. With none, they go by number."""
    inner: Mapping[str, "Keyed"] = field(default_factory=dict)


Shape = Mapping[str, Keyed]


def keyed(data: Data, shape: Shape) -> Data:
    """As a model is shown it."""
    shown = dict(data)
    for name, form in shape.items():
        if name in data:
            shown[name] = {
                key: keyed({k: v for k, v in part.items() if k != form.key}, form.inner)
                for key, part in _by_key(data[name], form).items()
            }
    return shown


def written(shown: Data, shape: Shape) -> str:
    """One part a line."""
    rows = [compact({key: value for key, value in shown.items() if key not in shape})[1:-1]]
    for name in shape:
        if parts := shown.get(name):
            listed = ",\n".join(compact({key: part})[1:-1] for key, part in parts.items())
            rows.append(f'"{name}":{{\n{listed}}}')
    return "{" + ",\n".join(rows) + "}"


def patched(data: Data, patch: object, shape: Shape, place: str) -> Data:
    """A `ValueError` says what is wrong with the patch."""
    if not isinstance(patch, dict):
        raise ValueError(f"{place} must be an object, or null to remove it")
    result = dict(data)
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        elif name in shape:
            result[name] = _patched_parts(data.get(name, []), value, shape[name], f"{place}.{name}")
        elif isinstance(value, dict):
            old = data.get(name)
            result[name] = patched(old if isinstance(old, dict) else {}, value, {}, place)
        else:
            result[name] = value
    return result


def problems_in(error: ValueError, data: Data) -> str:
    """With ids in place of the positions, which the model never saw."""
    if not isinstance(error, ValidationError):
        return line(str(error))
    said = []
    for problem in error.errors()[:6]:
        node: Any = data
        steps = []
        for step in problem["loc"]:
            try:
                node = node[step]
            except (LookupError, TypeError):
                node = None
            part = node if isinstance(node, dict) else {}
            name = part.get("id") or part.get("path")
            steps.append(str(name or step + 1) if isinstance(step, int) else step)
        # A list whose only part is faulty is also called too short.
        if "after validation" not in problem["msg"] or error.error_count() == 1:
            text = problem["msg"].removeprefix("Value error, ")
            said.append(f"{'.'.join(steps)}: {text}" if steps else text)
    return line("; ".join(said), 1500)


def _patched_parts(parts: list[Data], patch: object, form: Keyed, place: str) -> list[Data]:
    if isinstance(patch, list) and all(isinstance(part, dict) for part in patch):
        if not form.key:
            return patch
        if patch and all(isinstance(part.get(form.key), str) for part in patch):
            patch = {part[form.key]: part for part in patch}
    if not isinstance(patch, dict):
        raise ValueError(f"{place} must be an object by {form.key or 'number'}, as it is shown")
    entries = _by_key(parts, form)
    for given, change in patch.items():
        key = given if given in entries else _spelt(given, entries)
        if change is None:
            if entries.pop(key, None) is None:
                raise ValueError(f"{place} has no {given!r} to remove; it has {', '.join(entries)}")
            continue
        start = entries.get(key, {form.key: key} if form.key else {})
        entries[key] = part = patched(start, change, form.inner, f"{place}.{key}")
        if form.key and part.get(form.key) not in (key, given):
            raise ValueError(f"{place}.{key}: its {form.key} never changes")
        if form.key:
            part[form.key] = key
        if (after := part.pop("after", None)) is not None:
            entries = _moved(entries, key, str(after), place)
    return list(entries.values())


def _spelt(given: str, entries: Mapping[str, Data]) -> str:
    """Models write `Due date` for the id `due_date`."""
    return next((key for key in entries if folded(key) == folded(given)), given)


def _moved(entries: dict[str, Data], key: str, after: str, place: str) -> dict[str, Data]:
    order = [other for other in entries if other != key]
    if after and after not in order:
        raise ValueError(f"{place}.{key} cannot go after {after!r}; there are {', '.join(order)}")
    order.insert(order.index(after) + 1 if after else 0, key)
    return {name: entries[name] for name in order}


def _by_key(parts: list[Data], form: Keyed) -> dict[str, Data]:
    return {str(part[form.key] if form.key else n): part for n, part in enumerate(parts, 1)}


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
