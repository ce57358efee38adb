"""Picks an entity's icon and a choice's colour from the words in its name."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import cycle
from pathlib import Path

DEFAULT_ICON = "Layers"
# Lucide's names.
ICONS = {
    "Award": "award badge certificate achievement skill reward",
    "Bed": "room hotel stay accommodation",
    "Bell": "notification reminder alert subscription",
    "BookOpen": "book chapter lesson journal publication",
    "BriefcaseBusiness": "job position vacancy role deal opportunity case",
    "Bug": "bug defect incident",
    "Building2": "company organization organisation employer department office agency",
    "CalendarCheck": "booking reservation appointment attendance rsvp registration loan rental",
    "CalendarDays": "event calendar meeting schedule session shift sprint",
    "Car": "car vehicle ride",
    "ChartColumn": "report metric measurement reading score result poll survey vote",
    "ChefHat": "recipe chef",
    "CircleQuestionMark": "question quiz faq answer",
    "ClipboardList": "application request submission form assignment enrollment enrolment",
    "Clock": "time timesheet slot log entry history",
    "CreditCard": "payment transaction card",
    "Dumbbell": "workout exercise gym training",
    "FileText": "document file page note resume contract attachment",
    "Film": "movie film video episode show",
    "FolderKanban": "project board folder workspace collection portfolio",
    "GraduationCap": "course class student school grade exam",
    "Heart": "favorite favourite like wishlist donation",
    "House": "property house home apartment listing",
    "Image": "photo image picture gallery artwork",
    "Info": "about help",
    "LayoutDashboard": "dashboard overview summary insight",
    "Leaf": "plant crop garden ingredient",
    "ListChecks": "task todo checklist chore habit issue step",
    "Mail": "enquiry inquiry email newsletter subscriber",
    "MapPin": "location place venue address destination site warehouse",
    "MessageSquare": "comment message chat reply thread conversation channel feedback",
    "Music": "song track album playlist",
    "Newspaper": "post article news blog story announcement",
    "Package": "product item stock inventory asset part",
    "PawPrint": "pet animal dog cat",
    "Plane": "trip flight travel tour itinerary",
    "Receipt": "invoice bill receipt expense quote",
    "ShoppingCart": "order cart purchase sale",
    "Star": "review rating",
    "Stethoscope": "doctor visit treatment prescription clinic vet",
    "Store": "shop store vendor supplier seller restaurant",
    "Tag": "tag category label genre topic type",
    "Target": "goal milestone objective campaign",
    "Ticket": "ticket coupon pass",
    "Trophy": "game match tournament league competition",
    "Truck": "shipment delivery driver",
    "UserRound": "person profile author candidate applicant contact lead owner teacher instructor",
    "UsersRound": "team group member customer client employee staff patient guest player attendee",
    "Utensils": "meal dish menu food",
    "Wallet": "budget account wallet income",
    "Wrench": "service repair maintenance equipment tool",
}
_MEANINGS = {
    "red": "rejected cancelled canceled failed overdue blocked declined lost urgent critical high "
    "bug",
    "amber": "pending waiting review hold medium paused unpaid",
    "green": "done complete completed paid approved accepted active confirmed delivered resolved "
    "published available won hired offer",
}
# Colours that pass no judgement.
_PLAIN_TONES = ("blue", "violet", "teal", "pink")
_NEGATIONS = frozenset({"no", "not", "non"})

_ICON_BY_WORD = {word: icon for icon, words in ICONS.items() for word in words.split()}
_TONE_BY_WORD = {word: tone for tone, words in _MEANINGS.items() for word in words.split()}


@cache
def lucide_icons() -> dict[str, str]:
    """Every icon of the pinned lucide-react, by its name in lower case."""
    names = (Path(__file__).parent / "lucide.txt").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in names}


def icon_for(name: str, hint: str = "", otherwise: str = DEFAULT_ICON) -> str:
    """The icon that `hint` names, as in `shopping-cart`, or else one that suits `name`."""
    if named := lucide_icons().get(hint.replace("-", "").lower()):
        return named
    # The last word says what the thing is: a "Job application" is an application.
    words = [*reversed(_words(name)), *_words(hint)]
    stems = (stem for word in words for stem in (word, word.removesuffix("s")))
    known = (_ICON_BY_WORD[stem] for stem in stems if stem in _ICON_BY_WORD)
    return next(known, otherwise)


def tones_for(choices: Sequence[str]) -> list[tuple[str, str]]:
    plain = cycle(_PLAIN_TONES)
    return [(choice, _meaning(choice) or next(plain)) for choice in choices]


def is_rating(name: str) -> bool:
    return not {"rating", "stars"}.isdisjoint(_words(name)[-1:])


def _meaning(choice: str) -> str | None:
    words = _words(choice)
    return _TONE_BY_WORD.get(words[-1]) if words and _NEGATIONS.isdisjoint(words) else None


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
