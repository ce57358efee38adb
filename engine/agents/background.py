"""Standing instructions and attached files, which every role is told through its model."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from ..core.brief import Attachment, Brief, Kind
from ..core.events import Notify
from ..core.tree import File
from ..llm import Message, Model, Profile, ToolSpec, Turn, estimate_prompt
from .prompts import prompt
from .skimming import READABLE, readable_start

# In bytes of attached text, about four to a token. A small window lowers them to a quarter of it.
_FOR_DESIGN = 48_000
_FOR_OTHERS = 6_000
_FOR_A_SMALL_MODEL = 400
_QUOTED = re.compile(r"“([^”]*)”(, )?")


@dataclass(frozen=True)
class Background:
    instructions: str = ""
    attachments: tuple[Attachment, ...] = ()
    contents: Mapping[str, bytes] = field(default_factory=dict)
    """By hash."""

    def text_of(self, attached: Attachment) -> str:
        return "" if attached.use == "mockup" else self.contents[attached.shown].decode()

    @property
    def documents(self) -> str:
        """A requirement may quote these as it may the brief, but none has to."""
        return "\n\n".join(self.text_of(a) for a in self.attachments if a.use == "document")

    def files(self, kind: Kind) -> dict[str, File]:
        """Those that a project of this kind gets."""
        placed = ((attached.path_in(kind), attached.blob) for attached in self.attachments)
        return {path: File(self.contents[blob]) for path, blob in placed if path}


@dataclass(frozen=True)
class Informed:
    """A model whose prompts get the background added."""

    model: Model
    background: Background
    notify: Notify
    kind: Kind | None
    designs: bool = False
    """It gets whole documents and the mock-ups, which would cost too much in every call."""
    planning: bool = False
    """Its questions are told the files' paths. Others are asked before the kind is known."""
    told: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def profile(self) -> Profile:
        """Its window is what the background leaves."""
        profile = self.model.profile
        taken = estimate_prompt(self._added(self.kind))
        return profile.model_copy(update={"window": max(profile.window - taken, 1000)})

    def ask(
        self,
        messages: Sequence[Message],
        *,
        purpose: str,
        max_tokens: int,
        schema: type[BaseModel] | None = None,
        grammar: str | None = None,
        attempt: int = 0,
    ) -> str:
        # A narrow question must look like its worked examples. `widened` serves those.
        if not self.model.profile.grammar:
            messages = self._with_background(messages, self.kind if self.planning else None)
        reply = self.model.ask(
            messages,
            purpose=purpose,
            max_tokens=max_tokens,
            schema=schema,
            grammar=grammar,
            attempt=attempt,
        )
        self._tell_what_it_missed()
        return reply

    def converse(
        self,
        messages: Sequence[Message],
        *,
        purpose: str,
        max_tokens: int,
        tools: Sequence[ToolSpec] = (),
        grammar: str | None = None,
        attempt: int = 0,
    ) -> Turn:
        turn = self.model.converse(
            self._with_background(messages, self.kind),
            purpose=purpose,
            max_tokens=max_tokens,
            tools=tools,
            grammar=grammar,
            attempt=attempt,
        )
        self._tell_what_it_missed()
        return turn

    def tell(self, notice: str) -> None:
        if notice not in self.told:
            self.told.add(notice)
            self.notify("notice", notice)

    def _with_background(self, messages: Sequence[Message], kind: Kind | None) -> list[Message]:
        """It joins the first thing that the user says: some servers refuse two turns in a row."""
        at = next(at for at, message in enumerate(messages) if message.role == "user")
        note, *more = self._added(kind)
        asked = messages[at]
        text = f"{asked.text}\n\n{note.text}"
        if more and not asked.image:
            first = more.pop(0)
            asked, text = first, f"{text}\n\n{first.text}"
        joined = asked.model_copy(update={"text": text})
        return [*messages[:at], joined, *more, *messages[at + 1 :]]

    def _added(self, kind: Kind | None) -> list[Message]:
        """The note, and then a message for each mock-up."""
        background, small = self.background, self.model.profile.grammar
        files = [
            {
                "name": attached.name,
                "use": attached.use,
                "table": attached.is_table,
                "path": kind and attached.path_in(kind),
                "text": re.sub(r"(?i)<(?=/?attachment)", "&lt;", text),
                "cut": text != background.text_of(attached),
            }
            for attached, text in self._excerpts().items()
        ]
        instructions = background.instructions
        note = prompt(
            "notes/background",
            instructions=readable_start(instructions, _FOR_A_SMALL_MODEL)
            if small
            else instructions,
            files=files,
            kind=kind,
        )
        # Sent even to a model that has refused a picture, so that a replay asks the same.
        pictures = [
            Message(
                role="user",
                text=prompt("notes/mockup", name=attached.name),
                image=base64.b64encode(background.contents[attached.shown]).decode(),
            )
            for attached in background.attachments
            if attached.use == "mockup" and self.designs and not small
        ]
        return [Message(role="user", text=note), *pictures]

    def _excerpts(self) -> dict[Attachment, str]:
        """Short texts are whole, and the long ones share what is left."""
        profile, background = self.model.profile, self.background
        wanted = _FOR_DESIGN if self.designs else _FOR_OTHERS
        room = min(_FOR_A_SMALL_MODEL if profile.grammar else wanted, profile.window)
        texts = {a: background.contents[a.shown] for a in background.attachments}
        waiting = sorted((a for a in texts if a.use != "mockup"), key=lambda a: len(texts[a]))
        kept = {}
        for number, attached in enumerate(waiting):
            # Data is there for its shape, so it never crowds out a document.
            share = room // (len(waiting) - number)
            start = texts[attached][: min(share, _FOR_OTHERS) if attached.use == "data" else share]
            room -= len(start)
            kept[attached] = start.decode(errors="ignore")
        return {attached: kept[attached] for attached in texts if attached in kept}

    def _tell_what_it_missed(self) -> None:
        if not self.designs:
            return
        profile = self.model.profile
        for attached in self.background.attachments:
            if attached.use == "mockup" and (profile.grammar or not profile.images):
                self.tell(
                    f"{self.name} cannot see pictures, so the mock-up {attached.name} is not "
                    "used. Describe it in words, or choose a model that sees."
                )
        for attached, text in () if profile.grammar else self._excerpts().items():
            if attached.use == "document" and text != self.background.text_of(attached):
                self.tell(
                    f"{attached.name} is too long for {self.name}, which read only its first "
                    f"{len(text):,} characters. Put what matters most first, or attach a part."
                )


def informed(model: Model, background: Background, kind: Kind | None, notify: Notify) -> Model:
    """With no background it is `model` itself, so that no prompt changes."""
    has_any = background.instructions or background.attachments
    return Informed(model, background, notify, kind) if has_any else model


def background_of(model: Model) -> Background:
    return model.background if isinstance(model, Informed) else Background()


def for_design(model: Model, kind: Kind | None = None) -> Model:
    """For a role that designs, or writes pages. With `kind`, it is told where the files will be."""
    if not isinstance(model, Informed):
        return model
    return replace(
        model, designs=True, kind=kind or model.kind, planning=model.planning or bool(kind)
    )


def widened(brief: Brief, model: Model) -> Brief:
    """A small model designs from the description alone, so that takes in what it has room for."""
    if not isinstance(model, Informed):
        return brief
    background, description = model.background, brief.description
    parts = {"The standing instructions": background.instructions}
    for attached in background.attachments:
        text = background.text_of(attached)
        if attached.use == "document":
            parts[attached.name] = text.strip()
        elif attached.is_table:
            columns = background.contents[attached.blob].partition(b"\n")[0].decode()
            parts[attached.name] = f"Each record has: {columns.replace(',', ', ')}."
    for name, text in parts.items():
        before = brief.model_copy(update={"description": description}).text
        start = readable_start(f"{before}\n{text}", READABLE - 1)[len(before) + 1 :]
        description += f"\n{start}" if start else ""
        if start != text:
            model.tell(
                f"{name}: the built-in model had room for only {len(start):,} of {len(text):,} "
                "characters. A hosted model reads far more."
            )
    return brief.model_copy(update={"description": description})


def asked_in(brief: Brief, undelivered: Sequence[str]) -> tuple[str, ...]:
    """After `widened`: without the quotes of words that no requirement has to cover."""
    said = " ".join(brief.text.split())
    kept = []
    for sentence in undelivered:
        rest = _QUOTED.sub(lambda m: m[0] if m[1].rstrip("…") in said else "", sentence)
        if "“" in rest or "“" not in sentence:
            kept.append(rest.replace("”, .", "”."))
    return tuple(kept)
