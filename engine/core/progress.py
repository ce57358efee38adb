"""Folds a run's events into what a door shows while it waits."""

from collections.abc import Iterable
from typing import TypeVar

from pydantic import Field, JsonValue

from .brief import Kind
from .events import Event, Phase
from .frozen import Frozen
from .models import Usage
from .records import Job
from .report import Check

_T = TypeVar("_T")

PHASES: dict[Job, tuple[Phase, ...]] = {
    "design": ("design", "frame", "verify", "deliver"),
    "blueprint": ("frame", "verify", "deliver"),
    "check": ("verify", "deliver"),
    "recheck": ("verify",),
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
_KEPT = 200
"""Of each list, so that a long run costs no more to follow than a short one."""
_TEAM = ("team/", "change/")
_ROLE_TITLES = {"backend": "Back end", "frontend": "Front end", "qa": "QA"}
_SAYING = {"ask": "{} asks {}", "answer": "{} answers {}", "broadcast": "{} tells everyone"}


def _role_title(role: str) -> str:
    name = role.rpartition("/")[2]
    return _ROLE_TITLES.get(name, name.capitalize())


def phase_for(phase: Phase, kind: Kind | None) -> Phase:
    """Agents build what has no frame to render."""
    return "build" if phase == "frame" and kind in ("python", "site") else phase


class Lane(Frozen):
    """One agent's task."""

    role: str
    task: str
    working: bool = True
    paths: tuple[str, ...] = ()
    """The files that it has begun or written."""


class Progress(Frozen):
    cursor: int = 0
    phase: str | None = None
    finished: tuple[str, ...] = ()
    activity: str = ""
    fraction: float | None = None
    usage: Usage = Usage()
    streaming: dict[str, int] = Field(default_factory=dict)
    """The tokens of the calls in flight, by their purpose. They are not yet part of the usage."""
    checks: tuple[Check, ...] = ()
    notices: tuple[str, ...] = ()
    mends: tuple[str, ...] = ()
    kind: Kind | None = None
    """Once it has been inferred."""
    actions: tuple[str, ...] = ()
    rounds: tuple[str, ...] = ()
    team: dict[str, str] = Field(default_factory=dict)
    """The latest task of each role that has acted, by its title."""
    lanes: tuple[Lane, ...] = ()
    """The tasks in hand, and the last of each role that has none."""
    written: tuple[str, ...] = ()
    """The files that agents have begun, oldest first."""
    messages: tuple[str, ...] = ()
    look: str | None = None
    """The hash of the newest tree that was offered for a preview."""

    @property
    def streamed_tokens(self) -> int:
        return sum(self.streaming.values())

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
        match event.kind:
            case "phase" if data["status"] == "started":
                return {**self._idle(), "phase": data["phase"]}
            case "phase":
                return {**self._idle(), "finished": (*self.finished, data["phase"])}
            case "activity":
                return self._active(event)
            case "check":
                check = Check.model_validate(data)
                return {"checks": (*(c for c in self.checks if c.name != check.name), check)}
            case "notice":
                return {"notices": _added(self.notices, event.text)}
            case "mend":
                return {"mends": _added(self.mends, event.text)}
            case "call":
                usage = Usage.model_validate(data)
                return {"usage": self.usage + usage, "streaming": self._without_call(usage)}
            case "kind":
                return {"kind": data["kind"]}
            case "task":
                return self._task(event.text, str(data["role"]), data["status"] == "started")
            case "file":
                return self._wrote(str(data["task"]), [event.text])
            case "action":
                return self._acted(event)
            case "message":
                sender, to = _role_title(str(data["sender"])), _role_title(str(data.get("to")))
                said = _SAYING.get(str(data["sort"]), "{} tells {}").format(sender, to)
                text = event.text.partition(": ")[2] or event.text
                return {"messages": _added(self.messages, f"{said}: {text}")}
            case "look":
                return {"look": data["tree"]}
            case "observation":
                return {}
            case "round":
                return {"rounds": _added(self.rounds, event.text), "checks": ()}
            case "state":
                return self._idle()

    def _idle(self) -> dict[str, object]:
        lanes = tuple(lane.model_copy(update={"working": False}) for lane in self.lanes)
        return {"activity": "", "fraction": None, "streaming": {}, "lanes": lanes}

    def _active(self, event: Event) -> dict[str, object]:
        done, total, tokens = (event.data.get(name) for name in ("done", "total", "tokens"))
        fraction = None
        if isinstance(done, int | float) and isinstance(total, int | float) and total:
            fraction = min(done / total, 1.0)
        changes: dict[str, object] = {"activity": event.text, "fraction": fraction}
        if isinstance(tokens, int):
            changes["streaming"] = {**self.streaming, event.text: tokens}
            # A task that a resume repeats is not announced again.
            changes["lanes"] = tuple(
                lane.model_copy(update={"working": True}) if lane.task == event.text else lane
                for lane in self.lanes
            )
        return changes

    def _without_call(self, usage: Usage) -> dict[str, int]:
        """A call's event does not name its purpose, so the nearest count is taken for it."""
        counts = self.streaming
        ended = min(counts, key=lambda name: abs(counts[name] - usage.output_tokens), default=None)
        return {name: tokens for name, tokens in counts.items() if name != ended}

    def _task(self, task: str, role: str, started: bool) -> dict[str, object]:
        title = _role_title(role)
        if started:
            others = tuple(lane for lane in self.lanes if lane.working or lane.role != title)
            return {"lanes": _added(others, Lane(role=title, task=task))}
        lanes = (
            lane.model_copy(update={"working": False}) if lane.task == task else lane
            for lane in self.lanes
        )
        return {"lanes": tuple(lanes)}

    def _wrote(self, task: str, paths: Iterable[JsonValue]) -> dict[str, object]:
        if self.phase == "design":  # Its drafts are no files of the project.
            return {}
        named = [str(path) for path in paths]

        def joined(known: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(dict.fromkeys((*known, *named)))[-_KEPT:]

        lanes = (
            lane.model_copy(update={"paths": joined(lane.paths)}) if lane.task == task else lane
            for lane in self.lanes
        )
        return {"lanes": tuple(lanes), "written": joined(self.written)}

    def _acted(self, event: Event) -> dict[str, object]:
        role, _, doing = event.text.partition(": ")
        task, arguments = str(event.data.get("task") or doing), event.data.get("arguments")
        paths = arguments.get("paths") if isinstance(arguments, dict) else None
        changes = self._wrote(task, paths) if isinstance(paths, list) else {}
        if not role.startswith(_TEAM):
            return {**changes, "actions": _added(self.actions, event.text)}
        title = _role_title(role)
        actions = _added(self.actions, f"{title}: {doing}")
        return {**changes, "actions": actions, "team": {**self.team, title: task}}


def _added(known: tuple[_T, ...], new: _T) -> tuple[_T, ...]:
    return (*known[1 - _KEPT :], new)
