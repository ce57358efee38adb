"""Sorts what a description asks for into requirements and what is not delivered."""

import re
from collections.abc import Sequence

from ... import wording
from ...prompts import prompt
from ...wording import line, plural, roots, stem
from ..draft import DraftEntity, DraftRequirement
from . import grammars
from .questions import Questions

# A small model cannot be trusted to say what the frame lacks, so these words give it away.
# They change only the report, never the design.
_LIMITS = {
    "There is no game to play, only records about it": r"game ?play|play(ing)? (\w+ ){0,3}games?"
    r"|multiplayer|puzzle|arcade|(?<!board )(?<!video )game(?= app| site| website|$)",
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
_ACCOUNTS = re.compile(r"\b(log|sign)[ -]?(in|up|out)|\bregist|\baccounts?\b", re.IGNORECASE)
_QUOTE_LENGTH = 160


def ask_wishes(
    questions: Questions, description: str, answer: str, tables: Sequence[DraftEntity]
) -> tuple[tuple[DraftRequirement, ...], tuple[str, ...]]:
    """The requirements, and the sentences of `undelivered`. `answer` is the model's tables."""
    grammar = grammars.features(3 if len(questions.description) < 200 else 6)
    question = prompt("designer/small/features")
    reply = questions.ask_about_tables(grammar, "Listing the requirements", answer, question)
    clauses = wording.clauses(description)
    requirements, undelivered = [], _limits_met(clauses)
    for feature in dict.fromkeys(row.strip("-., ") for row in reply.splitlines()):
        quote, entities = _best_quote(feature, clauses), _tables_named(feature, tables)
        # With no quote the model made it up, and one that passes a limit is told above.
        if not quote or passes_a_limit(feature):
            continue
        if entities or _ACCOUNTS.search(feature):
            requirements.append(
                DraftRequirement(text=f"{feature}.", quote=quote, entities=entities)
            )
        elif not _tables_named(quote, tables):
            undelivered.append(f"No table was designed for “{quote}”.")
    served = {name for requirement in requirements for name in requirement.entities}
    requirements += [
        DraftRequirement(
            text=f"Add, find, change and delete {plural(table.name).lower()}.",
            quote=_best_quote(table.name, clauses),
            entities=(table.name,),
        )
        for table in tables
        if table.name not in served and stem(table.name) != "user"
    ]
    if not any(requirement.quote for requirement in requirements):
        undelivered.append("Anything else that goes beyond lists, forms and sign-in is not built.")
    return tuple(requirements), tuple(undelivered)


def passes_a_limit(text: str) -> bool:
    return bool(_limits_met([text]))


def _limits_met(clauses: Sequence[str]) -> list[str]:
    met = []
    for limit, cues in _LIMITS.items():
        pattern = re.compile(rf"(?<!\bno )(?<!\bwithout )\b(?:{cues})\b", re.IGNORECASE)
        if found := next(filter(None, map(pattern.search, clauses)), None):
            met.append(f"{limit} (“{_around(found)}”).")
    return met


def _around(found: re.Match[str]) -> str:
    """The clause that holds the match or, if that is long, the words on either side of it."""
    if len(found.string) <= _QUOTE_LENGTH:
        return found.string
    before = found.string[: found.start()].split(" ")[-6:]
    after = found.string[found.end() :].split(" ")[:6]
    return line(" ".join(before) + found[0] + " ".join(after), _QUOTE_LENGTH)


def _best_quote(feature: str, clauses: Sequence[str]) -> str:
    """The shortest clause with the most of the feature's words, if it has half of them."""
    wanted = roots(feature)
    short = [clause for clause in clauses if len(clause) <= _QUOTE_LENGTH]
    best = max(short, key=lambda clause: (len(wanted & roots(clause)), -len(clause)), default="")
    return best if 2 * len(wanted & roots(best)) >= max(len(wanted), 1) else ""


def _tables_named(feature: str, tables: Sequence[DraftEntity]) -> tuple[str, ...]:
    """Those that it names in full; failing that in part, or by one of their fields."""
    said = roots(feature)
    named = [table.name for table in tables if said >= roots(table.name) != set()]
    hinted = [
        table.name
        for table in tables
        if any(said & roots(name) for name in (table.name, *(f.name for f in table.fields)))
    ]
    return tuple(named or hinted)
