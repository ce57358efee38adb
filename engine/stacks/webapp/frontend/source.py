"""Template filters that write TypeScript, JSX and HTML: escaped, and wrapped as Prettier would."""

import html
import json
from collections.abc import Callable, Iterable
from typing import Literal

_WIDTH = 100

Parts = Iterable[object]
"""Pieces of code. What is empty or no string is left out, so that templates can use `and`."""


def ts(text: str) -> str:
    """A string literal. Invisible characters are spelled out, so that code is what it seems."""
    return "".join(
        char if char.isprintable() else f"\\u{{{ord(char):x}}}"
        for char in json.dumps(text, ensure_ascii=False)
    )


def attribute(text: str) -> str:
    """The value of a JSX attribute."""
    return f'"{text}"' if _is_plain(text, '"') else f"{{{ts(text)}}}"


def jsx(text: str) -> str:
    """Text between JSX tags."""
    return text if _is_plain(text, "{}<>") else f"{{{ts(text)}}}"


def _is_plain(text: str, special: str) -> bool:
    # JSX decodes entities, and formatters fold runs of spaces.
    entity = "&" in text and ";" in text
    spaced = text != " ".join(text.split())
    return not (entity or spaced or set(special) & set(text) or ts(text) != f'"{text}"')


def html_text(text: str) -> str:
    """Text or a quoted attribute in index.html, where Vite would also fill in `%NAME%`."""
    return html.escape(text).replace("%", "&#37;")


def assign(left: str, right: str) -> str:
    return f"{left} {right}" if len(f"{left} {right};") <= _WIDTH else f"{left}\n  {right}"


def imports(names: Parts, module: str) -> str:
    ordered = sorted(set(_kept(names)), key=lambda n: (n.removeprefix("type ").lower(), n))
    line = f'import {{ {", ".join(ordered)} }} from "{module}";'
    if len(line) <= _WIDTH or len(ordered) == 1:
        return line
    return "\n".join(["import {", *(f"  {name}," for name in ordered), f'}} from "{module}";'])


def imports_by_module(pairs: Iterable[tuple[str, str]]) -> str:
    """One statement for each module, from pairs of a name and its module."""
    names: dict[str, list[str]] = {}
    for name, module in pairs:
        names.setdefault(module, []).append(name)
    ordered = sorted(names, key=lambda module: (module.startswith("."), module.lower()))
    return "\n".join(imports(names[module], module) for module in ordered)


def strings(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(ts, texts))}]"


def camel(identifier: str) -> str:
    first, *rest = identifier.split("_")
    return first + "".join(word.capitalize() for word in rest)


def element(tag: str, props: Parts, indent: int, end: Literal["/>", ">"] = "/>") -> str:
    kept, margin = _kept(props), " " * indent
    line = f"{margin}<{' '.join([tag, *kept])}{' />' if end == '/>' else end}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    return "\n".join([f"{margin}<{tag}", *(f"{margin}  {prop}" for prop in kept), margin + end])


def opening(tag: str, props: Parts, indent: int) -> str:
    return element(tag, props, indent, ">")


def around(head: str, tag: str, props: Parts, indent: int, tail: str) -> str:
    """An element between `head` and `tail`, on a line that is already indented by `indent`."""
    kept = _kept(props)
    line = head + element(tag, kept, 0) + tail
    if indent + len(line) <= _WIDTH and "\n" not in line:
        return line
    return f"{head}(\n{element(tag, kept, indent + 2)}\n{' ' * indent}){tail}"


def returned(tag: str, props: Parts) -> str:
    return around("return ", tag, props, 2, ";")


def _kept(parts: Parts) -> list[str]:
    return [part for part in parts if isinstance(part, str) and part]


FILTERS: dict[str, Callable[..., str]] = {
    "ts": ts,
    "attribute": attribute,
    "jsx": jsx,
    "html": html_text,
    "assign": assign,
    "imports": imports,
    "imports_by_module": imports_by_module,
    "strings": strings,
    "element": element,
    "opening": opening,
    "around": around,
    "returned": returned,
}
