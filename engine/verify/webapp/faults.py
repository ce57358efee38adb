"""Gathers a check's findings, so that one fault neither hides another nor is told twice."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ...core.report import Finding
from ..findings import MAX_MESSAGE, shortened
from ..trial import Failed
from .server import Unanswered

_MOST_PLACES = 4


class Faults:
    def __init__(self) -> None:
        self._first: dict[object, Finding] = {}
        self._places: dict[object, list[str]] = {}

    def __len__(self) -> int:
        return len(self._first)

    def add(self, finding: Finding, where: str = "", path: str | None = None) -> None:
        """`path` is for a finding that has none. Those that differ only in numbers are one."""
        path = finding.path or path
        key = (path, finding.line or re.sub(r"(?<=[/=#-])\d+", "0", finding.message))
        message = f"{where}: {finding.message}" if where else finding.message
        self._first.setdefault(key, Finding(path=path, line=finding.line, message=message))
        self._places.setdefault(key, []).append(where)

    @contextmanager
    def noting(self, where: str = "", path: str | None = None) -> Iterator[None]:
        """A failure ends the block alone, unless the app no longer answers."""
        try:
            yield
        except Failed as failure:
            for finding in failure.findings:
                self.add(finding, where, path)
            if isinstance(failure, Unanswered):
                raise Unanswered(*self.findings()) from None

    def findings(self) -> list[Finding]:
        return [_folded(finding, self._places[key]) for key, finding in self._first.items()]

    def conclude(self) -> None:
        if self._first:
            raise Failed(*self.findings())


def _folded(finding: Finding, places: list[str]) -> Finding:
    others = [place for place in dict.fromkeys(places) if place and place != places[0]]
    if not others:
        return finding
    more = f" and {len(others) - _MOST_PLACES} more" if len(others) > _MOST_PLACES else ""
    also = shortened(f"\nAlso: {'; '.join(others[:_MOST_PLACES])}{more}.", 300)
    message = shortened(finding.message, MAX_MESSAGE - len(also)) + also
    return finding.model_copy(update={"message": message})
