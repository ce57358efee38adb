"""Tells when an agent is going nowhere, from its trees and findings and not from its words."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..core.report import Finding

_IDLE_TURNS = 8
_VOLATILE = (
    (re.compile(r"(?<![\w.])/(?:[\w.@+-]+/)+"), ""),
    (re.compile(r"\b0x[0-9a-f]+\b|\b[0-9a-f-]{12,}\b", re.IGNORECASE), "X"),
    (re.compile(r"\b(line |column |port |tmp|pytest-)\w*\d\w*|(?<=\w:)\d+(:\d+)?"), "N"),
    (re.compile(r"\d+(\.\d+)? ?m?s\b"), "N s"),
)


def normalised(message: str) -> str:
    """Without what differs between two sightings of one fault: folders, lines, ids and times."""
    for pattern, replacement in _VOLATILE:
        message = pattern.sub(replacement, message)
    return " ".join(message.split())[:400]


def signature(findings: Iterable[Finding]) -> frozenset[str]:
    return frozenset(f"{finding.path}: {normalised(finding.message)}" for finding in findings)


@dataclass(frozen=True)
class Move:
    """One turn of an agent, or one round of repair."""

    tree: str
    """The digest of the files after it."""
    findings: frozenset[str] = frozenset()
    action: str = ""
    outcome: str = ""
    sort: Literal["talk", "think", "failed edit", "other"] = "other"


@dataclass
class Watch:
    """`moves` starts with how things stood before the first."""

    moves: list[Move]
    nudged: bool = False
    repeats: int = field(default=3, kw_only=True)
    """How many versions in a row may have the same findings."""

    def see(self, move: Move) -> tuple[Literal["go on", "nudge", "stop"], str]:
        self.moves.append(move)
        if not (why := _why_stuck(self.moves, self.repeats)):
            return "go on", ""
        verdict: Literal["nudge", "stop"] = "stop" if self.nudged else "nudge"
        self.nudged = True
        return verdict, why


def _why_stuck(moves: Sequence[Move], repeats: int) -> str:
    *earlier, last = moves
    sorts = [move.sort for move in moves[1:]]
    versions = [m for m, before in zip(moves, [None, *moves], strict=False) if _differs(m, before)]
    changed = last.tree != earlier[-1].tree
    if sorts[-2:] == ["talk"] * 2:
        return "it talked twice without acting"
    if sorts[-3:] == ["think"] * 3:
        return "it thought three times without acting"
    if last.sort == "failed edit" and last in earlier:
        return "the same edit failed again"
    if len(earlier) > 1 and last == earlier[-1]:
        return "it repeated the same action, with the same result"
    if changed and last.tree in {move.tree for move in earlier}:
        return "it went back to a version that it had already tried"
    if len(earlier) > 3 and moves[-2:] == moves[-4:-2]:
        return "it alternated between the same two actions"
    same = {version.findings for version in versions[-repeats:]} == {last.findings}
    if changed and last.findings and same and len(versions) >= repeats:
        return "its changes left the same faults"
    if len(moves) > _IDLE_TURNS and len({move.tree for move in moves[-_IDLE_TURNS - 1 :]}) == 1:
        return f"it changed nothing in {_IDLE_TURNS} turns"
    return ""


def _differs(move: Move, before: Move | None) -> bool:
    return before is None or move.tree != before.tree
