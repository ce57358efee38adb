"""Tidying and comparing the names and sentences that a model writes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import inflection

NAME_LENGTH = 60
SENTENCE_LENGTH = 600

_ACRONYMS = frozenset({"api", "faq", "id", "ip", "isbn", "pdf", "seo", "sku", "url", "vat", "vin"})
# Nouns that the library's rules would give an s.
_MASS_NOUNS = frozenset(
    {"attendance", "content", "data", "feedback", "maintenance", "media", "progress", "staff"}
)


def line(text: str, limit: int = SENTENCE_LENGTH) -> str:
    """`text` on one line, with no control characters, cut at a word if it passes `limit`."""
    printable = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    whole = " ".join(printable.split())
    if len(whole) <= limit:
        return whole
    start = whole[: limit - 1]
    return (start.rpartition(" ")[0] or start) + "…"


def label(text: str) -> str:
    """A name as people read it: `due_date` and `dueDate` become "Due date". Empty if it is none."""
    name = line(text)
    if not any(char.isalnum() for char in name):
        return ""
    if re.fullmatch(r"[a-zß-ÿ0-9_ ]+|\w*_\w*|(?:[a-z]{2,}|[A-Z][a-z]{2,})(?:[A-Z]\w+)+", name):
        name = " ".join(w.upper() if w in _ACRONYMS else w for w in words(name))
        name = name[0].upper() + name[1:]
    return line(name, NAME_LENGTH)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|\n", text)


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def folded(name: str) -> str:
    """Equal for names that differ only in case and spacing."""
    return re.sub(r"[\s_-]", "", name.casefold())


@lru_cache(maxsize=8192)
def stem(name: str) -> str:
    """Equal also for a name and its plural."""
    return inflection.singularize(folded(name))


def stems(text: str) -> set[str]:
    return set(map(stem, set(words(text))))


def singular(name: str) -> str:
    is_plural = re.search(r"[a-z]{2}(?<![sui])s$", name) and not name.endswith("ves")
    return inflection.singularize(name) if is_plural else name


def plural(name: str) -> str:
    """By the rules of English. A name in another script stays as it is."""
    if not re.search(r"[A-Za-z]$", name) or words(name)[-1] in _MASS_NOUNS:
        return name
    return line(f"{name}s" if name[-1].isupper() else inflection.pluralize(name), NAME_LENGTH)


def numbered(name: str, taken: set[str], separator: str = " ") -> str:
    """`name`, with a number after it if it is in `taken`, which it then joins."""
    result, number = name, 1
    while result.casefold() in taken:
        number += 1
        result = f"{name[: NAME_LENGTH - 5].rstrip()}{separator}{number}"
    taken.add(result.casefold())
    return result


def find_quote(quote: str, description: str) -> str:
    """The description's own spelling of `quote`, or nothing when it does not say that."""
    parts = re.findall(r"\w+", line(quote))
    if not parts:
        return ""
    found = re.search(r"\W+".join(map(re.escape, parts)), description, re.IGNORECASE)
    return line(found[0]) if found else ""


def is_quoted(given: str, quotes: Iterable[str]) -> bool:
    """Whether one of the requirements' quotes is a part of what the user listed, or holds it."""
    return any(find_quote(quote, given) or find_quote(given, quote) for quote in quotes)


def clauses(description: str) -> list[str]:
    parts = re.split(r"[.!?;:,](?:\s|$)|\n|\s\(|(?<!\(s)\)", description)
    return [clause for part in parts if (clause := re.sub(r"^(and|or) ", "", line(part, 2000)))]


_FILLER = stems(
    "a an and the to of for in on by with or as their its it is are be can should able user app "
    "website site new all such including information"
)


def roots(text: str) -> set[str]:
    """The telling words, cut so that "harvesting" and "harvests" are the same."""
    return {re.sub(r"(?<=...)(ing|ed|e|y)$", "", word)[:6] for word in stems(text) - _FILLER}
