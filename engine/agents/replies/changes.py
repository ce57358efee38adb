"""What a reply can ask for."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Whole:
    path: str
    text: str


@dataclass(frozen=True, slots=True)
class Edit:
    path: str
    search: str
    replace: str


@dataclass(frozen=True, slots=True)
class Delete:
    path: str


Change = Whole | Edit | Delete


@dataclass(frozen=True, slots=True)
class Reading:
    changes: tuple[Change, ...]
    problems: tuple[str, ...]
    """What could not be used, in sentences that tell the model what to send instead."""
    prose: str
    """The rest of the reply, without reasoning."""
