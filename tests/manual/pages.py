"""The README and the pages of docs/, as GitHub reads them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt

from tests.driving import ROOT

_MARK = re.compile(r"# Needs a real service: \S")


@dataclass(frozen=True)
class Example:
    place: str
    """Its page and the anchor of its section: `rest.md#a-job`."""
    language: str
    """Empty for an indented block."""
    text: str

    @property
    def needs_a_service(self):
        return bool(_MARK.match(self.text))


@dataclass
class Page:
    name: str
    anchors: list = field(default_factory=list)
    links: list = field(default_factory=list)
    spans: list = field(default_factory=list)
    """What stands between backticks."""
    examples: list = field(default_factory=list)
    tables: list = field(default_factory=list)
    """Rows of cells, the header first."""

    def table(self, header):
        """The rows of the tables whose first column has that header."""
        return [row for first, *rows in self.tables if first[0] == header for row in rows]


def spans_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def read(name, text):
    page, headings = Page(name), Counter()
    tokens = MarkdownIt("commonmark").enable("table").parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type in ("fence", "code_block"):
            page.examples.append(Example(f"{name}#{page.anchors[-1]}", token.info, token.content))
        elif token.type == "table_open":
            page.tables.append([])
        elif token.type == "tr_open":
            page.tables[-1].append([])
        elif token.type == "inline":
            parts = token.children
            page.spans += [part.content for part in parts if part.type == "code_inline"]
            page.links += [to for p in parts if (to := p.attrGet("href") or p.attrGet("src"))]
            if before.type in ("th_open", "td_open"):
                page.tables[-1][-1].append(token.content)
            elif before.type == "heading_open":
                title = "".join(part.content for part in parts).lower()
                anchor = re.sub(r"[^\w -]", "", title).replace(" ", "-")
                page.anchors.append(f"{anchor}-{headings[anchor]}" if headings[anchor] else anchor)
                headings[anchor] += 1
    return page


@cache
def pages():
    """By their paths."""
    paths = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    return {path: read(path.name, path.read_text(encoding="utf-8")) for path in paths}


def page(name):
    return next(each for each in pages().values() if each.name == name)


def all_examples():
    return [example for each in pages().values() for example in each.examples]


def code_in_the_manual():
    spans = [span for each in pages().values() for span in each.spans]
    lines = [e.text.replace("\\\n", " ").splitlines() for e in all_examples() if e.language == "sh"]
    return spans + [line for example in lines for line in example]
