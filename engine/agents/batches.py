"""Groups planned files into calls: each cycle in one, and small related files together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..stacks.plan import PlannedFile

# A call costs about 2,000 tokens before it writes anything. Longer replies lose the parallelism.
_MOST_LINES = 320

_Group = frozenset[str]


@dataclass(frozen=True)
class Batch:
    files: tuple[PlannedFile, ...]
    needs: frozenset[str]
    """The paths outside it that it imports."""

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(file.path for file in self.files)


def batches_of(files: Sequence[PlannedFile]) -> list[Batch]:
    """No batch needs itself, however indirectly."""
    imports = {file.path: set(file.imports) & {other.path for other in files} for file in files}
    lines = {file.path: file.lines for file in files}
    group_of = {path: frozenset([path]) for path in imports}
    reach = {path: _reached(group_of[path], imports, group_of) for path in imports}
    group_of = {
        path: frozenset({path, *(other for other in reach[path] if path in reach[other])})
        for path in imports
    }
    edges = [(path, needed) for path in imports for needed in sorted(imports[path])]
    merged = True
    while merged:
        merged = False
        for path, needed in edges:
            above, below = group_of[path], group_of[needed]
            if above == below or sum(lines[member] for member in above | below) > _MOST_LINES:
                continue
            between = _needs(above, imports) - below
            if not any(below & _reached(group_of[other], imports, group_of) for other in between):
                group_of |= dict.fromkeys(above | below, above | below)
                merged = True
    return [
        Batch(tuple(file for file in files if file.path in group), _needs(group, imports))
        for group in dict.fromkeys(group_of[path] for path in imports)
    ]


def _needs(group: _Group, imports: Mapping[str, set[str]]) -> frozenset[str]:
    return frozenset(needed for path in group for needed in imports[path]) - group


def _reached(
    start: _Group, imports: Mapping[str, set[str]], group_of: Mapping[str, _Group]
) -> set[str]:
    found: set[str] = set()
    waiting = [start]
    while waiting:
        for needed in _needs(waiting.pop(), imports) - found:
            found |= group_of[needed]
            waiting.append(group_of[needed])
    return found
