"""Reads HTML and CSS for what the checks and the writers of other files need."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from itertools import accumulate

from .addresses import Reference, Use
from .javascript import Script

_ATTRIBUTES: dict[str, dict[str, Use]] = {
    "a": {"href": "link"},
    "area": {"href": "link"},
    "base": {"href": "base"},
    "iframe": {"src": "asset"},
    "object": {"data": "asset"},
    "video": {"src": "asset", "poster": "asset"},
    **{tag: {"src": "asset"} for tag in ("img", "audio", "source", "track", "embed", "input")},
}
_RELATIONS: dict[str, Use] = {
    "stylesheet": "style",
    "icon": "icon",
    "manifest": "icon",
    "preconnect": "icon",
    "preload": "asset",
}
"""`icon` stands for all that a page does as well without."""
_CLASSIC = re.compile(r"((text|application)/(x-)?(java|ecma)script)?")
_CONTROLS = ("a", "button", "input", "select", "textarea", "output", "label", "form", "canvas")
_SHOWN = ("id", "type", "name", "for", "role", "aria-label", "placeholder", "href", "hidden")
_CSS_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_CSS_URL = rf"url\(\s*(?P<url>{_CSS_STRING}|[^)\s]*)\s*\)"
_CSS_TOKEN = re.compile(
    rf"/\*.*?(?:\*/|\Z)|@namespace[^;]*|(?P<rule>@import\s*)?(?:{_CSS_URL}|(?P<text>{_CSS_STRING}))"
    r"(?(rule)[^;\n]*;?)",
    re.DOTALL | re.IGNORECASE,
)


@dataclass
class Page:
    references: list[Reference] = field(default_factory=list)
    scripts: list[Script] = field(default_factory=list)
    mapped: list[str] = field(default_factory=list)
    """The names that its import map lets modules import."""
    ids: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    unclosed: int | None = None
    """The offset of a script or style element that never ends."""


def read_page(path: str, text: str) -> Page:
    reader = _Reader(text)
    # The parser asserts on some malformed declarations, which a browser takes for comments.
    with suppress(AssertionError):
        reader.feed(text)
        reader.close()
    page = reader.page
    if base := next((ref for ref in page.references if ref.use == "base" and ref.path), None):
        place = posixpath.join(posixpath.dirname(path), base.path.rpartition("/")[0])
        folder = "" if base.path.startswith("/") else posixpath.normpath(place)
        page.references = [replace(ref, base=folder) for ref in page.references]
    return page


class _Reader(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.page = Page()
        self._text = text
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._raw: tuple[int, dict[str, str]] | None = None
        self._wants_text = False

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in reversed(attrs)}
        written, start = self.get_starttag_text() or "", self._offset()
        whole = (start, start + len(written))

        def place(name: str) -> int:
            found = re.search(rf"""\s{name}\s*=\s*["']?\s*""", written, re.IGNORECASE)
            return start + (found.end() if found else 0)

        for name, use in _uses(tag, values).items():
            if address := values.get(name, "").strip():
                self.page.references.append(Reference(address, use, place(name), whole=whole))
        for found in re.finditer(r"([^\s,]\S*[^\s,])(\s+[\d.]+[wx])?", values.get("srcset", "")):
            offset = place("srcset") + found.start()
            self.page.references.append(Reference(found[1], "asset", offset))
        self.page.references += style_references(values.get("style", ""), place("style"))
        self.page.ids += filter(None, [values.get("id")])
        self.page.classes += values.get("class", "").split()
        if tag in _CONTROLS or "role" in values or "aria-label" in values:
            kept = (name for name, _ in attrs if name in _SHOWN or name.startswith("data-"))
            shown = (f'{name}="{values[name]}"' if values[name] else name for name in kept)
            self.page.controls.append(f"<{' '.join([tag, *shown])}>")
            self._wants_text = tag != "input"
        if tag in ("script", "style"):
            self._raw, self.page.unclosed = (whole[1], values), start

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self._wants_text = False

    def handle_data(self, data: str) -> None:
        if self._wants_text and data.strip() and not self._raw:
            self.page.controls[-1] += " ".join(data.split())[:40]
            self._wants_text = False

    def handle_endtag(self, tag: str) -> None:
        self._wants_text = False
        if tag not in ("script", "style") or not self._raw:
            return
        (start, values), self._raw, self.page.unclosed = self._raw, None, None
        code, kind = self._text[start : self._offset()], values.get("type", "").strip().lower()
        if tag == "style":
            self.page.references += style_references(code, start)
        elif kind == "importmap":
            self._map(code, start)
        elif "src" not in values and (kind == "module" or _CLASSIC.fullmatch(kind)):
            self.page.scripts.append(Script(code, start, classic=kind != "module"))

    def _map(self, code: str, start: int) -> None:
        with suppress(ValueError, RecursionError, AttributeError, TypeError):
            for name, address in json.loads(code).get("imports", {}).items():
                self.page.mapped.append(name)
                if not name.endswith("/"):
                    offset = start + code.find(address)
                    self.page.references.append(Reference(address, "module", offset))


def _uses(tag: str, values: dict[str, str]) -> dict[str, Use]:
    if tag == "script":
        kind = values.get("type", "").strip().lower()
        if kind == "module":
            return {"src": "module"}
        return {"src": "script" if _CLASSIC.fullmatch(kind) else "asset"}
    if tag == "link":
        uses = [use for name, use in _RELATIONS.items() if name in values.get("rel", "").lower()]
        return {"href": uses[0]} if uses else {}
    return _ATTRIBUTES.get(tag, {})


def style_references(css: str, offset: int = 0) -> Iterator[Reference]:
    for token in _CSS_TOKEN.finditer(css):
        group = "url" if token["url"] else "text" if token["rule"] and token["text"] else None
        if group:
            quoted = token[group][0] in "'\""
            yield Reference(
                token[group][1:-1] if quoted else token[group],
                "style" if token["rule"] else "asset",
                offset + token.start(group) + quoted,
                whole=(offset + token.start(), offset + token.end()),
            )


def _bare_css(css: str) -> str:
    """With blanks for its comments, strings and addresses."""
    return _CSS_TOKEN.sub(lambda token: " " * len(token[0]), css)


def unmatched_brace(css: str) -> int | None:
    opened = []
    for brace in re.finditer(r"(?<!\\)[{}]", _bare_css(css)):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            opened.pop()
        else:
            return brace.start()
    return opened[0] if opened else None


def style_names(css: str) -> tuple[list[str], list[str]]:
    """The classes that it styles, and the custom properties that it sets."""
    bare = _bare_css(css)
    selectors = " ".join(part for part in re.findall(r"[^{};]*[{};]?", bare) if part.endswith("{"))
    return re.findall(r"\.(-?[A-Za-z_][\w-]*)", selectors), re.findall(r"(--[\w-]+)\s*:", bare)
