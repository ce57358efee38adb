"""The few questions that are worth asking before anything is designed."""

from collections.abc import Sequence

from ..core.brief import Brief, Kind
from ..core.errors import ReplyError
from ..core.events import Notify
from ..core.frozen import Frozen
from ..llm import Model
from .background import for_design
from .designer.interview.access import asks_for_sign_in
from .designer.interview.looks import colours_wished
from .forms import Loose, Text, ask_until_usable
from .prompts import prompt
from .replies import read_json
from .skimming import READABLE, readable_start
from .triage import BUILT_WITH
from .wording import line

MOST_QUESTIONS = 4
_MOST_OPTIONS = 4
# A longer description has named what it keeps.
_SHORT = 200
_ROOM_FOR_ANSWERS = 400


class Query(Frozen):
    text: str
    options: tuple[str, ...] = ()


class _Query(Loose):
    text: Text
    options: tuple[Text, ...] = ()


class _Queries(Loose):
    questions: tuple[_Query, ...]


# A small model's own questions are no use, so it gets those whose answers its design acts on.
_SIGN_IN = Query(
    text="Do people sign in?",
    options=("Yes, each person has an account", "No, anyone may see and change everything"),
)
_DETAILS = Query(
    text="What else should it keep track of?", options=("Due dates", "Notes", "Prices", "Ratings")
)
_COLOUR = Query(text="What is its main colour?", options=("Blue", "Green", "Orange", "Purple"))


def questions_for(brief: Brief, kind: Kind, model: Model, notify: Notify) -> tuple[Query, ...]:
    """None if the description is clear. They are optional, so a bad reply only costs them."""
    if model.profile.grammar:
        return _fixed_questions(brief.text, kind)
    try:
        found = ask_until_usable(
            for_design(model),
            notify,
            system=prompt("clarify", built_with=BUILT_WITH[kind], most=MOST_QUESTIONS),
            description=brief.text,
            form=_Queries,
            read=lambda reply: read_json(reply, _Queries),
            what="list of questions",
            purpose="Looking for what is unclear",
            max_tokens=1500,
        )
    except ReplyError:
        notify("notice", "The model gave no usable questions, so it goes by the description.")
        return ()
    queries = {
        text: Query(text=text, options=_distinct(query.options)[:_MOST_OPTIONS])
        for query in found.questions
        if (text := line(query.text, 300))
    }
    return tuple(queries.values())[:MOST_QUESTIONS]


def for_a_small_model(brief: Brief) -> Brief:
    """It would take a question for a wish, so each answer becomes a sentence of the description."""
    sentences = filter(None, (_as_sentence(*pair) for pair in brief.answers))
    description = "\n".join([brief.description, *sentences])
    return brief.model_copy(update={"description": description, "answers": ()})


def _as_sentence(question: str, answer: str) -> str:
    if question == _SIGN_IN.text and (answer in _SIGN_IN.options or len(answer.split()) == 1):
        return "No login is needed." if answer.lower().startswith("no") else ""
    openings = {_DETAILS.text: "Also keep track of ", _COLOUR.text: "The main colour is "}
    if opening := openings.get(question):
        return f"{opening}{answer[0].lower()}{answer[1:].rstrip('.')}."
    return answer


def _fixed_questions(text: str, kind: Kind) -> tuple[Query, ...]:
    if readable_start(text, READABLE - _ROOM_FOR_ANSWERS) != text.strip():
        return ()  # It would never read the answers.
    is_open = {
        _SIGN_IN: kind == "webapp" and not asks_for_sign_in(text),
        _DETAILS: kind == "webapp" and len(text) < _SHORT,
        _COLOUR: kind != "python" and not any(colours_wished(text)),
    }
    return tuple(query for query, asked in is_open.items() if asked)


def _distinct(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (line(text, 120) for text in texts))))
