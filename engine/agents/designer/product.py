"""Reads the product role's file, and holds it against the brief."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import BeforeValidator

from ...core.brief import Brief
from ...core.events import Notify
from ...core.frozen import Frozen
from ...stacks.webapp.blueprint import Requirement
from ..forms import Loose, Text
from ..wording import find_quote, line, words
from .coverage import Claim, uncovered

MAX_LISTED = 200
_MOST_HANDED_BACK = 40
Texts = Annotated[tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class _Wish(Loose):
    text: Text
    quote: Texts = ()
    also: Texts = ()


_Wishes = tuple[
    Annotated[_Wish, BeforeValidator(lambda v: {"text": v} if isinstance(v, str) else v)], ...
]


class _File(Loose):
    requirements: _Wishes
    journey: Texts = ()
    undelivered: _Wishes = ()


class Product(Frozen):
    requirements: tuple[Requirement, ...]
    journey: str = ""
    undelivered: tuple[str, ...] = ()
    """What cannot be built, and then the brief's words that nothing covers."""
    findings: tuple[str, ...] = ()
    mends: tuple[str, ...] = ()


def read_product(data: Mapping[str, object], brief: Brief, documents: str = "") -> Product:
    """Raises a `ValueError` if it has no requirement. Attached `documents` may be quoted too."""
    quotable = f"{brief.text}\n{documents}"
    file = _File.model_validate(data)
    wishes = list({line(w.text): w for w in file.requirements if line(w.text)}.values())
    wishes = wishes[: max(MAX_LISTED - len(brief.requirements), 1)]
    if not wishes:
        raise ValueError("it has no requirements")
    needs, mends = [], []
    for number, wish in enumerate(wishes, 1):
        given = [quote for quote in (*wish.quote, *wish.also) if line(quote)]
        quote = next(filter(None, (find_quote(quote, quotable) for quote in given)), "")
        if given and not quote:
            mends.append(f"R{number} quoted words that the brief does not have, so its quote went.")
        needs.append(Requirement(id=f"R{number}", text=line(wish.text), quote=quote))
    refused = [wish for wish in file.undelivered if line(wish.text)]
    claims = [Claim(wish.text, (*wish.quote, *wish.also)) for wish in (*wishes, *refused)]
    claims += [Claim(text, ()) for text in brief.requirements]
    left = [line(part, 300) for part in uncovered(brief.description, claims)]
    finding = (
        "Nothing covers these words of the brief: "
        + ", ".join(f"“{part}”" for part in left[:_MOST_HANDED_BACK])
        + ". Copy each exactly into the `also` of a requirement that truly meets it, or add a "
        "requirement, or list it in `undelivered`."
    )
    return Product(
        requirements=tuple(needs),
        journey=line(" ".join(file.journey)),
        undelivered=(
            *(line(wish.text) for wish in refused),
            *(f"No requirement covers “{part}”." for part in left),
        ),
        findings=(finding,) if left else (),
        mends=tuple(mends),
    )


def with_given(
    needs: Sequence[Requirement], brief: Brief, notify: Notify
) -> tuple[Requirement, ...]:
    """Each requirement that the user gave is the text or the whole quote of one of the result."""
    result = list(needs)
    for given in map(line, brief.requirements):
        said = (words(text) for need in result for text in (need.text, need.quote))
        if given and words(given) not in said and len(result) < MAX_LISTED:
            notify("mend", f"The design left out the requirement “{given}”, which is added.")
            result.append(Requirement(id=f"R{len(result) + 1}", text=given, quote=given))
    return tuple(result)
