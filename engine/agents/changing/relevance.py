"""Which files a request is about, and as much of them as a prompt has room for."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...core.tree import Tree
from ...llm import Profile, estimate_tokens
from ..workspace import MAX_FILE_BYTES, is_utf8

_MOST_TOKENS = 14_000
_SMALLEST_EXCERPT = 400
_AROUND = 12
_LONGEST_ROW = 2000
_MOST_TERMS = 60
_MACHINE_MADE = re.compile(r"(\.lock|-lock\.(json|yaml)|\.min\.(js|css)|\.map)$")
_ENTRY = re.compile(r"(^|/)(index\.html|(__)?main(__)?\.py|app\.py|cli\.py)$")


def is_readable(path: str, tree: Tree) -> bool:
    data = tree[path].data
    small = len(data) <= MAX_FILE_BYTES and not _MACHINE_MADE.search(path)
    return small and b"\0" not in data and is_utf8(data)


def ranked(tree: Tree, paths: Iterable[str], request: str) -> list[str]:
    """Those that it names, then those that hold its rarest words, then the entry points."""
    terms = _terms(request)
    found = {}
    for path in paths:
        text = tree[path].data.lower()
        found[path] = {term for term in terms if term.encode() in text or term in path.lower()}
    counts = Counter(term for held in found.values() for term in held)
    mentioned = set(re.findall(r"[\w.-]*\w", request))

    def rank(path: str) -> tuple[bool, bool, float, bool, int, str]:
        named = path.rpartition("/")[2] in mentioned
        score = sum(
            math.log((len(found) + 1) / counts[term]) * (3 if term in path.lower() else 1)
            for term in sorted(found[path])
        )
        exact = named and path in request
        return not exact, not named, -score, not _ENTRY.search(path), path.count("/"), path

    return sorted(found, key=rank)


def reading_list(
    tree: Tree, paths: Sequence[str], request: str, profile: Profile, most: int = _MOST_TOKENS
) -> dict[str, str]:
    """The first files that fit. Of the first that does not, the lines that seem to matter."""
    room, shown, cut = min(most, profile.window // 3), {}, False
    for path in paths:
        text = tree[path].data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if (size := estimate_tokens(path + text) + 10) > room:
            if cut or room < _SMALLEST_EXCERPT:
                continue
            text, cut = _excerpt(text, request, room * 2 // 3), True
            size = estimate_tokens(path + text) + 10
        shown[path] = text.rstrip("\n")
        room -= size
    return shown


def _excerpt(text: str, request: str, room: int) -> str:
    rows = text.split("\n")
    lower = [row.lower() for row in rows]
    scores = [0.0] * len(rows)
    for term in _terms(request):
        holding = [number for number, row in enumerate(lower) if term in row]
        for number in holding:
            scores[number] += 1 / len(holding)
    kept: set[int] = set()
    for centre in sorted(range(len(rows)), key=lambda number: -scores[number]):
        around = range(max(centre - _AROUND, 0), min(centre + _AROUND + 1, len(rows)))
        more = [n for n in around if n not in kept and len(rows[n]) <= _LONGEST_ROW]
        if more and (room := room - estimate_tokens("\n".join(rows[n] for n in more)) - 15) < 0:
            break
        kept.update(more)
    shown, last = [], -1
    for number in (*sorted(kept), len(rows)):
        if number > last + 1:
            shown.append(f"[lines {last + 2} to {number} are not shown]")
        shown += rows[number : number + 1]
        last = number
    return "\n".join(shown)


def _terms(request: str) -> list[str]:
    """Cut short, so that "greetings" finds `greet`. Names from code stay whole."""
    words = re.findall(r"\w{3,}", request.lower())
    cut = (re.sub(r"(?<=\w{4})(ings?|ed|e?s)$", "", word) for word in words)
    return list(dict.fromkeys(cut))[:_MOST_TERMS]
