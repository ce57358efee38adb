"""A small tree of JSX, written out as Prettier would, with the imports that it needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..source import element, imports

Import = tuple[str, str]
"""A name and its module."""
_WIDTH = 100


@dataclass(frozen=True)
class Slot:
    """A prop that holds JSX, or with a `row` a function from a row to JSX."""

    name: str
    nodes: Sequence["Node"]
    row: str = ""


@dataclass(frozen=True)
class Node:
    tag: str
    module: str
    props: Sequence[str | Slot | None] = ()
    """Those that are empty are left out."""
    children: Sequence["Node | str"] = ()
    """A string is JSX text, already escaped."""
    uses: Sequence[Import] = ()
    """What its props name."""


def component(name: str, parameters: str, root: Node, *, hooks: Sequence[str] = ()) -> str:
    """A module that exports one component."""
    body = _write(root, 4)
    short = f"  return {body.strip()};"
    fits = "\n" not in body and len(short) <= _WIDTH
    return "\n".join(
        [
            *_import_lines(_imports(root)),
            "",
            f"export function {name}({parameters}) {{",
            *(f"  {hook}" for hook in hooks),
            short if fits else f"  return (\n{body}\n  );",
            "}\n",
        ]
    )


def _write(node: Node | str, indent: int) -> str:
    margin = " " * indent
    if isinstance(node, str):
        return margin + node
    props = [_slot(p, indent + 2) if isinstance(p, Slot) else p for p in node.props]
    if not node.children:
        return element(node.tag, props, indent)
    opening, closing = element(node.tag, props, indent, ">"), f"</{node.tag}>"
    match node.children:
        case [str(text)] if len(props) < 2 and len(opening + text + closing) <= _WIDTH:
            return opening + text + closing
    children = (_write(child, indent + 2) for child in node.children)
    return "\n".join([opening, *children, margin + closing])


def _slot(slot: Slot, indent: int) -> str:
    if not slot.nodes:
        return ""
    only = slot.nodes[0] if len(slot.nodes) == 1 else Node("", "", children=slot.nodes)
    head = f"{slot.name}={{({slot.row}) => " if slot.row else f"{slot.name}={{"
    line = f"{head}{_write(only, 0)}}}"
    if "\n" not in line and indent + len(line) <= _WIDTH:
        return line
    before, after = ("(", ")") if slot.row else ("", "")
    return f"{head}{before}\n{_write(only, indent + 2)}\n{' ' * indent}{after}}}"


def _imports(node: Node) -> Iterator[Import]:
    yield node.tag, node.module
    yield from node.uses
    inner = [each for prop in node.props if isinstance(prop, Slot) for each in prop.nodes]
    for child in (*inner, *node.children):
        if isinstance(child, Node):
            yield from _imports(child)


def _import_lines(needed: Iterable[Import]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, module in needed:
        names.setdefault(module, []).append(name)
    # Packages come first, then the app's own modules, then the neighbours.
    order = sorted(names, key=lambda m: (m.startswith("."), m.startswith("@/"), m.lower()))
    return [imports(names[module], module) for module in order]
