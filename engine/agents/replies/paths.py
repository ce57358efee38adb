"""File names, as models decorate them."""

import re
from collections.abc import Sequence

from ...core.errors import InputError
from ...core.tree import checked_path
from .syntax import suffix

_SUFFIXES = re.compile(
    r"pyi?|[mc]?js|jsx|tsx?|html?|s?css|svg|json[cl]?|md|rst|txt|toml|ya?ml|ini|cfg|conf|csv|tsv"
    r"|sql|sh|bat|xml|j2|jinja2?|env|example|lock|typed|webmanifest|mako|vue|cs|go|rs|java|rb|c|h"
)
_NAMES = re.compile(r"Dockerfile|Makefile|Procfile|LICENSE|\.(env|\w+ignore|\w+rc|editorconfig)")
_DECORATIONS = (
    r"^(#{1,6} *|[-*+>] +|\d+[.)] +|[^\w\s./\\~`*\"'(\[<]+ +)",
    r"^((new|updated|final|create|update) +)?(file(\s?name|\s?path)?|path)( \d+)?[*`]*\s*[:=]\s*",
    r"\s+\([^()]*\)$",
    r"(?<=\S)\s+[-–—]\s.*$",
    r"^[*`\"'“”‘’]+|[*`\"'“”‘’:,]+$",
    r"^[-=]{2,}\s*|\s*[-=]{2,}$",
)
_COMMENT = re.compile(r"\s*(?:#|//|--|/\*|<!--)\s*(.*?)\s*(?:\*/|-->)?\s*")
_LONGEST = 240


def undecorated(text: str) -> str:
    path, before = text.strip(), None
    while path != before:
        before = path
        for decoration in _DECORATIONS:
            path = re.sub(decoration, "", path, flags=re.I).strip()
        if wrapped := re.fullmatch(r"__(.+\.\w+)__|\[([^\[\]]+)\](?:\(.*\))?", path):
            path = wrapped[1] or wrapped[2]
    path = re.sub(r"\\_(?!_)", "_", path).replace("\\", "/")
    return re.sub(r"^(\./)+", "", path)


def is_usable(path: str) -> bool:
    try:
        checked_path(path)
    except InputError:
        return False
    sound = path.isprintable() and len(path) <= _LONGEST
    return sound and not path.startswith("~") and ".git" not in path.lower().split("/")


def named_by(line: str, expected: Sequence[str]) -> str | None:
    """The path, if `line` is one and nothing more. It may still be unusable."""
    if len(line) > 2 * _LONGEST:
        return None
    path = undecorated(line)
    name = path.rpartition("/")[2]
    known = _SUFFIXES.fullmatch(suffix(name)) or _NAMES.fullmatch(name)
    is_path = known and re.fullmatch(r"[\w./:~@+\[\]-]+", path) and "://" not in path
    return path if is_path or path in expected else None


def in_comment(line: str, expected: Sequence[str]) -> str | None:
    comment = _COMMENT.fullmatch(line[: 2 * _LONGEST])
    return named_by(comment[1], expected) if comment and not line.startswith("#!") else None


def mentioned_in(sentence: str, expected: Sequence[str]) -> str | None:
    """The one file that a sentence such as "Here is `a.py`:" speaks of."""
    found = set()
    for word in sentence.split():
        path = named_by(word.rstrip(".,;!?)").lstrip("("), expected)
        # Unmarked, "Node.js" would be a file.
        if path and (
            completed(path, expected) in expected
            or word[0] in "`*\"'"
            or (not expected and path.islower())
        ):
            found.add(path)
    return found.pop() if len(found) == 1 else None


def completed(path: str, expected: Sequence[str]) -> str:
    """The expected file that is meant, when the model left out its folders."""
    fitting = [wanted for wanted in expected if wanted.endswith(f"/{path}")]
    return fitting[0] if len(fitting) == 1 and path not in expected else path
