"""What the designer of a change answers for any kind of project, and asking until it is usable."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ConfigDict, Field

from ...core.errors import ReplyError
from ...llm import Message
from ...stacks import plan
from ...stacks.webapp import blueprint
from ..asking import Asked
from ..background import for_design
from ..designer.product import MAX_LISTED, Texts
from ..forms import Loose, Text
from ..prompts import briefing, prompt
from ..replies import read_json
from ..tasks import Crew
from ..wording import find_quote, line

Need = TypeVar("Need", plan.Requirement, blueprint.Requirement)
Outcome = TypeVar("Outcome")

_ATTEMPTS = 4
_MAX_TOKENS = 12_000


class Wish(Loose):
    text: Text = ""
    quote: Text = ""
    met_by: Texts | None = None


class Answer(Loose):
    # A part of the patch that is put beside it would be lost without a word.
    model_config = ConfigDict(extra="forbid")

    summary: Text
    cannot: bool = False
    design: dict[str, Any] = Field(default_factory=dict)
    requirements: dict[str, Wish] = Field(default_factory=dict)
    withdraw: dict[str, Text] = Field(default_factory=dict)
    undelivered: Texts = ()
    delivered: tuple[int, ...] = ()


Form = TypeVar("Form", bound=Answer)


@dataclass(frozen=True)
class Shift:
    """How a change moves the requirements."""

    added: tuple[str, ...]
    amended: tuple[str, ...]
    withdrawn: tuple[str, ...]


def consult(
    crew: Crew,
    template: str,
    context: Mapping[str, object],
    form: type[Form],
    read: Callable[[Form], Outcome],
) -> Outcome:
    """`read` raises a `ValueError`, which goes back to the model as a finding."""
    model, question = for_design(crew.model), briefing(template, **context)
    messages = list(question)
    for attempt in range(_ATTEMPTS):
        purpose = "Correcting the plan of the change" if attempt else "Planning the change"
        reply = model.ask(messages, purpose=purpose, max_tokens=_MAX_TOKENS, attempt=attempt)
        try:
            return read(read_json(reply, form))
        except ValueError as error:
            problem = line(str(error).partition("\nSend the whole JSON")[0], 2000).rstrip(".")
        crew.notify("mend", f"The plan of the change had a fault: {problem}.")
        again = prompt("change/notes/again", problem=problem)
        messages = [
            *question,
            Message(role="assistant", text=reply),
            Message(role="user", text=again),
        ]
    raise ReplyError(
        f"{model.name} found no sound way to make this change in {_ATTEMPTS} tries ({problem}). "
        "Nothing was changed. Reword the request, or choose a stronger model."
    )


def revised_needs(
    old: Sequence[Need],
    answer: Answer,
    asked: Asked,
    form: type[Need],
    tie: Callable[[Need, tuple[str, ...]], Need],
) -> list[Need]:
    """A requirement changes or goes only on the request's own words. `tie` reads a `met_by`."""
    needs = {need.id: need for need in old}
    for name, words in answer.withdraw.items():
        if name not in needs or name in answer.requirements:
            raise ValueError(f"withdraw names {name}, which is no requirement or is also amended")
        _quoted(words, asked, f"withdraw.{name}")
        del needs[name]
    for name, wish in answer.requirements.items():
        known, text = needs.get(name), line(wish.text)
        need = known
        if not need or (text and text != need.text):
            if not text or (not known and wish.met_by is None):
                raise ValueError(f"the new requirement {name} needs text, quote and met_by")
            quote = _quoted(wish.quote, asked, f"the quote of {name}")
            before = dict(known) if known else {"id": name}
            need = form.model_validate({**before, "text": text, "quote": quote})
        if wish.met_by is not None and wish.met_by != need.met_by:
            try:
                need = tie(need, wish.met_by)
            except ValueError as error:
                raise ValueError(f"met_by of {name}: {error}") from None
        if known and known.met_by and not need.met_by and need.text == known.text:
            raise ValueError(f"{name} must still name what meets it, unless it is withdrawn")
        needs[name] = need
    return list(needs.values())


def undelivered_after(old: Sequence[str], answer: Answer) -> list[str]:
    kept = [text for number, text in enumerate(old, 1) if number not in answer.delivered]
    added = (text for text in dict.fromkeys(map(line, answer.undelivered)) if text not in kept)
    return [*kept, *filter(None, added)][-MAX_LISTED:]


def next_id(needs: Sequence[Need]) -> str:
    return f"R{max((int(need.id[1:]) for need in needs), default=0) + 1}"


def shift_between(old: Sequence[Need], new: Sequence[Need]) -> Shift:
    """By the ids that tests go by, so with no leading zero."""
    before, after = ({f"R{int(n.id[1:])}": n for n in needs} for needs in (old, new))

    def amended() -> Iterator[str]:
        for name, need in after.items():
            if (was := before.get(name)) and (was.text, was.met_by) != (need.text, need.met_by):
                yield name

    return Shift(
        added=tuple(name for name in after if name not in before),
        amended=tuple(amended()),
        withdrawn=tuple(name for name in before if name not in after),
    )


def tell_withdrawn(old: Sequence[Need], new: Sequence[Need], crew: Crew) -> None:
    texts = {need.id: need.text for need in new}
    for need in old:
        if need.id not in texts:
            crew.notify("notice", f"This change withdraws {need.id}: {need.text}")
        elif texts[need.id] != need.text:
            crew.notify("notice", f"This change rewords {need.id}, which was: {need.text}")


def _quoted(words: str, asked: Asked, what: str) -> str:
    if not (quote := find_quote(words, asked.request)):
        raise ValueError(f"{what} must be words of the request that ask for it, copied exactly")
    return quote
