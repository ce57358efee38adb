"""What a run tells about itself. One journal of these feeds every door."""

from datetime import datetime
from typing import Literal, Protocol

from pydantic import JsonValue

from .frozen import Frozen

Phase = Literal["design", "frame", "build", "change", "verify", "deliver"]
EventKind = Literal[
    "state",  # the run started, paused, resumed or ended
    "phase",  # data: phase, status ("started" or "finished")
    "activity",  # what is going on now; data may hold done and total, or streamed tokens
    "notice",  # worth keeping on screen: a retry, a fallback, a warning
    "mend",  # a slip in the design that was put right with no model
    "call",  # a finished model call; data is its Usage
    "check",  # a finished check; data is the Check
    "kind",  # the kind was inferred; data: kind
    "action",  # an agent did something; data: role, task, turn, tool, arguments
    "observation",  # what came of it; data: role, task, turn, tool, output
    "message",  # one role spoke to another; data: sender, to, sort (ask, answer, tell, broadcast)
    "task",  # an agent's task, whose title is the text; data: role, status (as for a phase)
    "file",  # a reply that is still coming has begun a file, whose path is the text; data: task
    "look",  # a tree can be previewed before it is a revision; data: tree, files
    "round",  # an attempt was checked; data: number (0 is the first attempt), verdict, kept
]


class Event(Frozen):
    number: int
    """Rises within a run. Pass the last one seen to get only newer events."""
    at: datetime
    kind: EventKind
    text: str
    data: dict[str, JsonValue]


class Notify(Protocol):
    def __call__(self, kind: EventKind, text: str, /, **data: JsonValue) -> None:
        """Journal an event. Safe from any thread. A repeated step's repeats are dropped."""
