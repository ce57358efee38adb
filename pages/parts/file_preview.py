"""A file as HTML that is safe on the dashboard's own page: it runs nothing and fetches nothing."""

import base64
import posixpath
from collections.abc import Callable, Sequence
from html import escape
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from engine.core.errors import NotFoundError
from engine.runs.editor import MAX_EDITED_BYTES, OpenFile

_MAX_IMAGE_BYTES = 5_000_000
_IMAGES = {
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".gif": "gif",
    ".webp": "webp",
    ".avif": "avif",
    ".bmp": "bmp",
    ".ico": "x-icon",
    ".svg": "svg+xml",
}
Read = Callable[[str], bytes]


def is_image(path: str) -> bool:
    return _suffix(path) in _IMAGES


def has_preview(path: str) -> bool:
    return is_image(path) or _suffix(path) in (".md", ".markdown")


def preview(file: OpenFile, read: Read) -> str:
    """`read` gives a file of the project."""
    if is_image(file.path) and file.size <= _MAX_IMAGE_BYTES:
        data = read(file.path) if file.text is None else file.text.encode()
        shown = _image(file.path, data, f"The picture in {file.path}")
    elif file.text is not None:
        return _markdown(file.path, file.text, read)
    elif file.size > MAX_EDITED_BYTES:
        shown = (
            f"This file is too large to show here ({file.size / 1e6:.1f} MB). You can download it."
        )
    else:
        shown = (
            "This file is not text, or not saved as UTF-8, so it cannot be edited here. "
            "You can download it."
        )
    return f'<div class="centre">{shown}</div>'


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _image(path: str, data: bytes, description: str) -> str:
    # As an <img>, an SVG can neither run a script nor load anything.
    address = f"data:image/{_IMAGES[_suffix(path)]};base64,{base64.b64encode(data).decode()}"
    return f'<img src="{address}" alt="{escape(description)}">'


def _markdown(path: str, text: str, read: Read) -> str:
    room = _MAX_IMAGE_BYTES

    def image(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
        nonlocal room
        token = tokens[index]
        source = unquote(str(token.attrs["src"]))
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), source)).lstrip("/")
        try:
            data = read(target) if is_image(target) and room > 0 else b""
        except NotFoundError:
            data = b""
        room -= len(data)
        if data and room >= 0:
            return _image(target, data, token.content)
        return f'<span class="absent">[Picture not shown: {escape(token.content or source)}]</span>'

    def link(_: object, tokens: Sequence[Token], index: int, *__: Any) -> str:
        address = str(tokens[index].attrs["href"])
        if not address.startswith(("https://", "http://", "mailto:")):
            return "<a>"
        return f'<a href="{escape(address)}" target="_blank" rel="noopener noreferrer">'

    reader = MarkdownIt("js-default", {"html": False})
    reader.add_render_rule("image", image)
    reader.add_render_rule("link_open", link)
    return str(reader.render(text))
