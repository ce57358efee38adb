"""Renders a folder of templates into a tree."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..core.tree import File

_SUFFIX = ".j2"
# A real dot file here would apply to this repository, or be left out of its wheel.
_DOT = "dot-"
_MARKUP = re.compile(r"[\\`*_\[\]<>|#~$&]|^[-+=]|(?<=\d)[.)](?= )")


def markdown(text: str) -> str:
    """A line that stays text in a README."""
    return _MARKUP.sub(r"\\\g<0>", text.strip())


class TemplateFolder:
    """Files ending in `.j2` are rendered, and the others copied. `dot-x` becomes `.x`.

    A name that starts with `@` is left for `one`: a per-entity template, or macros.
    Nothing is escaped for you, so put human text through the target language's filter.
    """

    def __init__(self, root: Path, filters: Mapping[str, Callable[..., Any]]) -> None:
        self._root = root
        self._jinja = Environment(
            loader=FileSystemLoader(root),
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters.update(filters)

    def one(self, template: str, /, **context: object) -> File:
        return _file(self._jinja.get_template(template).render(context).encode())

    def all(self, **context: object) -> dict[str, File]:
        """Every file. A template that renders as blank is left out."""
        tree = {}
        for path in sorted(self._root.rglob("*")):
            parts = path.relative_to(self._root).parts
            if path.is_dir() or any(p.startswith("@") or p == "__pycache__" for p in parts):
                continue
            target = "/".join(
                "." + p.removeprefix(_DOT) if p.startswith(_DOT) else p for p in parts
            )
            if path.suffix != _SUFFIX:
                tree[target] = _file(path.read_bytes())
            elif (file := self.one("/".join(parts), **context)).data.strip():
                tree[target.removesuffix(_SUFFIX)] = file
        return tree


def _file(data: bytes) -> File:
    # Wheels and Windows checkouts lose run bits, so the first line decides.
    return File(data, executable=data.startswith(b"#!"))
