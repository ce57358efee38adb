"""What a description asks for that an app from a small model does not do.

Such a model cannot be trusted to say so itself, so these words give it away. They change only the
report and the tagline, never the design.
"""

import re
from collections.abc import Iterator, Sequence

from ....stacks.webapp.blueprint import Blueprint
from ...wording import line

QUOTE_LENGTH = 160
_NEVER = {
    "There is no game to play, only records about it": r"game ?play|play(ing)? (\w+ ){0,3}games?"
    r"|multiplayer|puzzle|arcade|(?<!board )(?<!video )game(?= app| site| website|$)",
    "No money is moved; payments can only be recorded": r"pay|payments?|checkout|stripe|paypal"
    r"|e-?commerce|cart",
    "Nothing is analysed beyond counts and totals": r"analytics|analysis|leaderboards?|rankings?",
    "Nothing is sent by email, text or push message": r"notif\w+|remind\w*|sms|alerts?"
    r"|send\w* (\w+ ){0,2}(e-?mails?|newsletters?|(text|short) messages?)",
    "Lists can be exported as CSV, but nothing is imported or made a PDF": r"import(s|ed|ing)?|pdf",
    "There is no map, timeline or canvas to draw on": r"gantt|maps?|timelines?|canvas",
    "Nothing is worked out or written automatically": r"automatic\w*|generat\w+|calculat\w+"
    r"|recommend\w*|predict\w*|translat\w+|ai|chatbot",
    "Nothing updates live, and there is no audio or video player": r"real[- ]?time|chat"
    r"|stream(s|ing)?|playback",
    "No outside service is connected": r"integrat\w+|third[- ]party|oauth|sso|scrap(e|er|ing)",
    "There are no roles beyond an admin, members and perhaps editors": r"roles?|permissions?",
    "It is a web app in React, with FastAPI or Express, and no other stack": r"django|flask|rails"
    r"|laravel|vue|angular|svelte|next\.?js|php|java|mongo\w*|mysql|android|ios|flutter",
}
# The limit, its words, and the views, blocks or field types that lift it.
_UNLESS_BUILT = (
    ("There are no charts", r"charts?|graphs?|statistics|visuali[sz]\w+|dashboards?", {"chart"}),
    ("Files cannot be uploaded", r"upload\w*|download\w*|attachments?", {"image", "file"}),
    ("No records are shown on a calendar", r"calendars?", {"calendar"}),
    ("There is no board, and nothing to drag", r"kanban|drag\w*|(on|as) a board", {"board"}),
)


def passes_a_limit(text: str, app: Blueprint | None = None) -> bool:
    return bool(limits_met([text], app))


def limits_met(clauses: Sequence[str], app: Blueprint | None) -> list[str]:
    """With no app, only the limits that no design lifts."""
    met = []
    for limit, cues in _limits(app):
        pattern = re.compile(rf"(?<!\bno )(?<!\bwithout )\b(?:{cues})\b", re.IGNORECASE)
        if found := next(filter(None, map(pattern.search, clauses)), None):
            met.append(f"{limit} (“{_around(found)}”).")
    return met


def _limits(app: Blueprint | None) -> Iterator[tuple[str, str]]:
    yield from _NEVER.items()
    if app:
        built: set[str] = {block.type for page in app.pages for block in page.blocks}
        built |= {view.type for entity in app.entities for view in entity.views}
        built |= {field.type for entity in app.entities for field in entity.fields}
        yield from ((limit, cues) for limit, cues, parts in _UNLESS_BUILT if not parts & built)


def _around(found: re.Match[str]) -> str:
    """The clause that holds the match or, if that is long, the words on either side of it."""
    if len(found.string) <= QUOTE_LENGTH:
        return found.string
    before = found.string[: found.start()].split(" ")[-6:]
    after = found.string[found.end() :].split(" ")[:6]
    return line(" ".join(before) + found[0] + " ".join(after), QUOTE_LENGTH)
