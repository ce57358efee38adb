"""Finds the clauses of a brief that no requirement speaks for.

Quotes are matched by their place in the brief, which works in any language. Only the list of
words that ask for nothing is mostly English; elsewhere, short words stand in for it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..wording import stem

_WORD = re.compile(r"[^\W_]+")
_BREAK = re.compile(
    r"[.!?;:,،؛।](?=\s|$)|[\n。，、；：！？()]|\s[-–—]\s|\s(?:and|or|but|as well as)\s"
)
_DENIAL = re.compile(r"\b(no|not|never|without)\b|n['’]t\b", re.IGNORECASE)
_FILLER = frozenset(
    stem(word)
    for word in """
    a about able additionally all allow allowing also an and any app application are as at based be
    been both build but by can capability corresponding could create design develop different do
    each easily enable enabling ensure etc every feature following for from function functionality
    get give has have hello help hi how i if implement implementation in include including into is
    it its just kindly let like main make me more must my need new of offer on online only or other
    our own platform please program project provide requirement should simple site so software some
    such support system thank that the their them then there these they this those through to tool
    us use user using various want we web webapp website well what when where which while who will
    with would you your bitte eine einen erstelle erstellen und mit der die das por favor una con
    para los las que crea une des les avec pour merci
    """.split()  # noqa: SIM905
)
# A quote of half the brief ties a requirement to nothing.
_MOST_QUOTED_WORDS = 50


@dataclass(frozen=True)
class Claim:
    text: str
    quotes: tuple[str, ...]
    strict: bool = False
    """It speaks only for a clause with no other words, and no denial. Others need two thirds."""


def uncovered(
    brief: str, claims: Sequence[Claim], granted: str = "", actors: str = ""
) -> list[str]:
    """In the brief's own words and order. Neighbours within a sentence come as one.

    The words of `granted` need no claim, unless a clause has no others: they may be nouns there.
    Nor does one of `actors` that opens a clause.
    """
    free = {_root(word) for word in granted.split()}
    subjects = {stem(word) for word in actors.split()}
    quotes = [quote for claim in claims for quote in claim.quotes]
    quoted = {at for quote in quotes for at in _places(quote, brief)}
    real = [(c.text, *(quote for quote in c.quotes if _places(quote, brief))) for c in claims]
    said = [{_root(word) for word in _WORD.findall(" ".join(texts))} for texts in real]
    loose = [words for claim, words in zip(claims, said, strict=True) if not claim.strict]
    spans: list[tuple[int, int]] = []
    opening = True
    for start, end in _clauses(brief):
        telling = [word for word in _WORD.finditer(brief, start, end) if _tells(word[0])]
        telling = [word for word in telling if _root(word[0]) not in free] or telling
        if not telling:
            continue
        if telling[1:] and stem(telling[0][0]) in subjects:
            del telling[0]
        letters = [at for word in telling for at in range(*word.span())]
        roots = {_root(word[0]) for word in telling}
        # The opening names the whole app, which the requirements meet together.
        sources = [set().union(*loose)] if opening else loose
        opening = False
        if (
            2 * len(quoted.intersection(letters)) > len(letters)
            or (not _DENIAL.search(brief, start, end) and any(roots <= each for each in said))
            or any(3 * len(roots & source) >= 2 * len(roots) for source in sources)
        ):
            continue
        if spans and re.fullmatch(r",? ?(and|or)? ?", brief[spans[-1][1] : start]):
            start = spans.pop()[0]
        spans.append((start, end))
    parts = (re.sub(r"^[\s*#•-]*((and|or) )?", "", brief[start:end]) for start, end in spans)
    return list(dict.fromkeys(part.strip() for part in parts))


def _clauses(brief: str) -> Iterator[tuple[int, int]]:
    start = 0
    for found in _BREAK.finditer(brief):
        yield start, found.start()
        start = found.end()
    yield start, len(brief)


def _places(quote: str, brief: str) -> list[int]:
    """Of the characters that it quotes, wherever the brief says that."""
    parts = _WORD.findall(quote)[:_MOST_QUOTED_WORDS]
    if not parts:
        return []
    found = re.finditer(r"[\W_]+".join(map(re.escape, parts)), brief, re.IGNORECASE)
    return [at for match in found for at in range(*match.span())]


def _tells(word: str) -> bool:
    short = len(word) <= 2 and (word.islower() or word.istitle() or word.isdigit())
    return not short and stem(word) not in _FILLER


def _root(word: str) -> str:
    return re.sub(r"(?<=...)(ing|ed|e|y)$", "", stem(word))[:5]
