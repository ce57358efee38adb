"""The addresses that a site's files hold, and where each leads."""

import posixpath
import re
from collections.abc import Container
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

Use = Literal["link", "script", "module", "import", "style", "asset", "icon", "fetch", "base"]
"""`script` and `module` are script tags, and `import` is one module naming another."""

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_OUTSIDE = re.compile(r"(https?:|wss?:)?//", re.IGNORECASE)


@dataclass(frozen=True)
class Reference:
    address: str
    use: Use
    offset: int
    """Where the address starts in the file's text."""
    base: str | None = None
    """The folder that it is relative to, if that is not its file's."""
    names: tuple[str, ...] = ()
    """The exports that an import asks for."""
    whole: tuple[int, int] | None = None
    """The span of the tag or rule that holds it."""

    @property
    def is_outside(self) -> bool:
        return bool(_OUTSIDE.match(self.address))

    @property
    def path(self) -> str:
        """Empty for `data:`, `mailto:`, `#part` and the like, which name no file of the site."""
        if self.is_outside or _SCHEME.match(self.address):
            return ""
        return re.split(r"[?#]", self.address)[0]

    @property
    def is_bare(self) -> bool:
        """An import of a package, as far as a browser can tell."""
        return self.use == "import" and bool(self.path) and not re.match(r"\.{0,2}/", self.path)

    def folder(self, source: str) -> str:
        return posixpath.dirname(source) if self.base is None else self.base

    def target(self, source: str, files: Container[str]) -> str | None:
        """The file that a static host answers with, if the site is at the host's root."""
        path = unquote(self.path).replace("\\", "/")
        if not path:
            return None
        path = posixpath.normpath(posixpath.join(self.folder(source), path).lstrip("/") or ".")
        index = posixpath.normpath(f"{path}/index.html")
        candidates = (path, index, f"{path}.html") if self.use == "link" else (path, index)
        return next((candidate for candidate in candidates if candidate in files), None)


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
