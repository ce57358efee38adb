"""A site's files by type, what each refers to, and which of them a visitor can reach."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from ...core.errors import InputError
from ...core.text import decode
from ...core.tree import Tree
from . import javascript
from .addresses import Reference
from .javascript import Script
from .markup import Page, read_page, style_references

_LIBRARY = re.compile(r"[.-]min\.\w+$|(^|/)(vendors?|libs?|third[_-]party|bower_components)/")
_MINIFIED_LINE = 2000


def is_page(path: str) -> bool:
    return path.lower().endswith((".html", ".htm"))


def is_script(path: str) -> bool:
    return path.lower().endswith((".js", ".mjs"))


def is_style(path: str) -> bool:
    return path.lower().endswith(".css")


def is_library(path: str, text: str) -> bool:
    """Copied in or built. Only the browser can say what in such a file matters."""
    return not is_page(path) and (
        bool(_LIBRARY.search(path)) or any(len(line) > _MINIFIED_LINE for line in text.split("\n"))
    )


def text_in(tree: Tree, path: str) -> str:
    try:
        return decode(tree[path].data, path)
    except InputError:
        # A site may declare a legacy encoding, and its code is ASCII in all of them.
        return tree[path].data.decode("latin-1").replace("\r\n", "\n")


@lru_cache(maxsize=256)
def page_of(path: str, text: str) -> Page:
    return read_page(path, text)


def scripts_in(path: str, text: str) -> list[Script]:
    if is_page(path):
        return [replace(script) for script in page_of(path, text).scripts]
    return [Script(text)] if is_script(path) else []


@lru_cache(maxsize=256)
def references_in(path: str, text: str) -> tuple[Reference, ...]:
    found = [ref for script in scripts_in(path, text) for ref in javascript.references(script)]
    if is_page(path):
        found += page_of(path, text).references
    elif is_style(path):
        found += style_references(text)
    return tuple(sorted(found, key=lambda reference: reference.offset))


def reachable(tree: Tree, starts: Iterable[str], *, libraries: bool = False) -> list[str]:
    """The pages, scripts and styles that these lead to, the nearest first."""
    found = dict.fromkeys(path for path in starts if path in tree)
    waiting = list(found)
    for path in waiting:
        text = text_in(tree, path)
        for reference in (
            references_in(path, text) if libraries or not is_library(path, text) else ()
        ):
            target = reference.target(path, tree)
            if target and target not in found and is_code(target):
                found[target] = None
                waiting.append(target)
    return waiting


def is_code(path: str) -> bool:
    return is_page(path) or is_script(path) or is_style(path)
