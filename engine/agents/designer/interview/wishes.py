"""Sorts what a description asks for into requirements and what is not delivered."""

import re
from collections.abc import Sequence

from ..draft import DraftEntity, DraftRequirement
from ..wording import line, stems
from . import grammars
from .questions import Questions

# A small model cannot be trusted to say what the frame lacks, so these words give it away.
# They change only the report, never the design.
_LIMITS = {
    "There is no game to play, only records about it": r"game ?play|play(ing)? (\w+ ){0,3}games?"
    r"|multiplayer|puzzle|arcade|game (app|site|website)",
    "No money is moved; payments can only be recorded": r"pay|payments?|checkout|stripe|paypal",
    "There are no charts or computed reports, only lists": r"charts?|graphs?|analytics|analysis"
    r"|statistics|visuali[sz]\w+|dashboards?",
    "Nothing is sent by email, text or push message": r"notif\w+|remind\w*|sms|alerts?"
    r"|send\w* (\w+ ){0,2}(e-?mails?|newsletters?)",
    "Files cannot be uploaded, imported or exported": r"upload\w*|download\w*|attachments?"
    r"|(im|ex)port(s|ed|ing)?|pdf|csv",
    "Records are shown in lists, not on a calendar, board or map": r"calendars?|kanban|gantt|maps?"
    r"|timelines?|drag\w*",
    "Nothing is worked out or written automatically": r"automatic\w*|generat\w+|calculat\w+"
    r"|recommend\w*|predict\w*|translat\w+|ai|chatbot",
    "Nothing updates live, and there is no audio or video player": r"real[- ]?time|chat"
    r"|stream(s|ing)?|playback",
    "No outside service is connected": r"integrat\w+|third[- ]party|oauth|sso|scrap(e|er|ing)",
    "There are no roles beyond one admin and ordinary accounts": r"roles?|permissions?",
    "It is a web app in FastAPI, React and SQLite, and no other stack": r"django|flask|rails"
    r"|laravel|vue|angular|svelte|next\.?js|node\.?js|php|java|mongo\w*|mysql|postgres\w*"
    r"|android|ios|flutter",
}
_FILLER = stems(
    "a an and the to of for in on by with or as their its it is are be can should able user app "
    "website site new all such including information"
)
_ACCOUNTS = re.compile(r"\b(log|sign)[ -]?(in|up|out)|\bregist|\baccounts?\b", re.IGNORECASE)
_QUOTE_LENGTH = 160


def ask_wishes(
    questions: Questions, description: str, tables: Sequence[DraftEntity]
) -> tuple[tuple[DraftRequirement, ...], tuple[str, ...]]:
    """The requirements, and the sentences of `undelivered`."""
    grammar = grammars.features(4 if len(questions.description) < 200 else 6)
    reply = questions.ask("features", grammar, "Listing the requirements")
    features = dict.fromkeys(row.strip("-., ") for row in reply.splitlines())
    clauses = _clauses(description)
    requirements, undelivered = [], _limits_met(clauses)
    for feature in features:
        quote = _best_quote(feature, clauses)
        entities = _tables_named(feature, tables)
        if _limits_met([feature]):
            continue  # told above if the description asks for it, and otherwise made up
        if entities or _ACCOUNTS.search(feature):
            requirements.append(
                DraftRequirement(text=f"{feature}.", quote=quote, entities=entities)
            )
        elif quote:
            undelivered.append(f"No table was designed for “{quote}”.")
    if not any(requirement.quote for requirement in requirements):
        undelivered.append(
            "The design could not be tied to the description's words. Anything in it beyond "
            "lists, forms and sign-in is not built."
        )
    return tuple(requirements), tuple(undelivered)


def _clauses(description: str) -> list[str]:
    parts = re.split(r"[.!?;:,](?:\s|$)|\n", description)
    return [clause for part in parts if (clause := re.sub(r"^(and|or) ", "", line(part, 2000)))]


def _limits_met(clauses: Sequence[str]) -> list[str]:
    met = []
    for limit, cues in _LIMITS.items():
        pattern = re.compile(rf"(?<!\bno )(?<!\bwithout )\b(?:{cues})\b", re.IGNORECASE)
        if found := next(filter(None, map(pattern.search, clauses)), None):
            before = found.string[: found.start()].split()[-4:]
            after = found.string[found.end() :].split(" ")[:4]
            quote = " ".join([*before, found[0]]) + " ".join(after)
            met.append(f"{limit} (“{line(quote, _QUOTE_LENGTH)}”).")
    return met


def _best_quote(feature: str, clauses: Sequence[str]) -> str:
    """The shortest clause with the most of the feature's words, if it has half of them."""
    wanted = stems(feature) - _FILLER
    short = [clause for clause in clauses if len(clause) <= _QUOTE_LENGTH]
    best = max(short, key=lambda clause: (len(wanted & stems(clause)), -len(clause)), default="")
    return best if 2 * len(wanted & stems(best)) >= max(len(wanted), 1) else ""


def _tables_named(feature: str, tables: Sequence[DraftEntity]) -> tuple[str, ...]:
    """By the start of words, so that "harvesting" also finds Harvest."""
    starts = {word[:5] for word in stems(feature) - _FILLER}

    def mentions(name: str) -> bool:
        return any(word[:5] in starts for word in stems(name))

    return tuple(table.name for table in tables if mentions(table.name)) or tuple(
        table.name for table in tables if any(mentions(field.name) for field in table.fields)
    )
