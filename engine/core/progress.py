"""Folds a run's events into what a door shows while it waits."""

from collections.abc import Iterable

from pydantic import Field

from .brief import Kind
from .events import Event, Phase
from .frozen import Frozen
from .models import Usage
from .records import Job
from .report import Check

PHASES: dict[Job, tuple[Phase, ...]] = {
    "design": ("design", "frame", "verify", "deliver"),
    "blueprint": ("frame", "verify", "deliver"),
    "check": ("verify", "deliver"),
    "change": ("change", "verify", "deliver"),
    "import": ("verify", "deliver"),
}
PHASE_TITLES: dict[Phase, str] = {
    "design": "Design it",
    "frame": "Write the code",
    "build": "Write the code and its tests",
    "change": "Make the change",
    "verify": "Run and check it",
    "deliver": "Pack the ZIP",
}
_TEAM = "team/"
_ROLE_TITLES = {"backend": "Back end", "frontend": "Front end", "qa": "QA"}
_SAYING = {"ask": "{} asks {}", "answer": "{} answers {}", "broadcast": "{} tells everyone"}


def _role_title(role: str) -> str:
    name = role.removeprefix(_TEAM)
    return _ROLE_TITLES.get(name, name.capitalize())


def phase_for(phase: Phase, kind: Kind | None) -> Phase:
    """Agents build what has no frame to render."""
    return "build" if phase == "frame" and kind in ("python", "site") else phase


class Progress(Frozen):
    cursor: int = 0
    phase: str | None = None
    finished: tuple[str, ...] = ()
    activity: str = ""
    fraction: float | None = None
    usage: Usage = Usage()
    streamed_tokens: int = 0
    """Of the call in flight, which is not yet part of the usage."""
    checks: tuple[Check, ...] = ()
    notices: tuple[str, ...] = ()
    mends: tuple[str, ...] = ()
    kind: Kind | None = None
    """Once it has been inferred."""
    actions: tuple[str, ...] = ()
    rounds: tuple[str, ...] = ()
    team: dict[str, str] = Field(default_factory=dict)
    """The latest task of each role that has acted, by its title."""
    messages: tuple[str, ...] = ()
    look: str | None = None
    """The hash of the newest tree that was offered for a preview."""

    @property
    def tokens(self) -> int:
        return self.usage.tokens + self.streamed_tokens

    def after(self, events: Iterable[Event]) -> "Progress":
        progress = self
        for event in events:
            changes = {"cursor": event.number, **progress._changes(event)}
            progress = progress.model_copy(update=changes)
        return progress

    def _changes(self, event: Event) -> dict[str, object]:
        data = event.data
        idle: dict[str, object] = {"activity": "", "fraction": None, "streamed_tokens": 0}
        match event.kind:
            case "phase" if data["status"] == "started":
                return {**idle, "phase": data["phase"]}
            case "phase":
                return {**idle, "finished": (*self.finished, data["phase"])}
            case "activity":
                done, total, tokens = data.get("done"), data.get("total"), data.get("tokens")
                fraction = None
                if isinstance(done, int | float) and isinstance(total, int | float) and total:
                    fraction = min(done / total, 1.0)
                streamed = tokens if isinstance(tokens, int) else 0
                return {"activity": event.text, "fraction": fraction, "streamed_tokens": streamed}
            case "check":
                check = Check.model_validate(data)
                return {"checks": (*(c for c in self.checks if c.name != check.name), check)}
            case "notice":
                return {"notices": (*self.notices, event.text)}
            case "mend":
                return {"mends": (*self.mends, event.text)}
            case "call":
                return {"usage": self.usage + Usage.model_validate(data), "streamed_tokens": 0}
            case "kind":
                return {"kind": data["kind"]}
            case "action":
                role, _, doing = event.text.partition(": ")
                if not role.startswith(_TEAM):
                    return {"actions": (*self.actions, event.text)}
                title, task = _role_title(role), str(data.get("task") or doing)
                actions = (*self.actions, f"{title}: {doing}")
                return {"actions": actions, "team": {**self.team, title: task}}
            case "message":
                sender, to = _role_title(str(data["sender"])), _role_title(str(data.get("to")))
                said = _SAYING.get(str(data["sort"]), "{} tells {}").format(sender, to)
                text = event.text.partition(": ")[2] or event.text
                return {"messages": (*self.messages, f"{said}: {text}")}
            case "look":
                return {"look": data["tree"]}
            case "observation" | "file":
                return {}
            case "round":
                return {"rounds": (*self.rounds, event.text), "checks": ()}
            case "state":
                return idle
