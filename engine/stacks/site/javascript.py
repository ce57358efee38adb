"""Parses JavaScript, and reads its errors, imports and exports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from .addresses import Reference

_LOADERS = {"fetch", "Worker", "SharedWorker", "Audio", "WebSocket", "EventSource"}
_BLOCK_THEN_ARRAY = re.compile(rb"\}\n(?=(?:\s|//.*\n)*\[)")
_BINDINGS = ("identifier", "shorthand_property_identifier_pattern")


@cache
def _language() -> Language:
    return Language(tree_sitter_javascript.language())


@dataclass(frozen=True)
class Script:
    """A script file, or a script inside a page."""

    code: str
    offset: int = 0
    """Where it starts in its file's text."""
    classic: bool = False
    """It is known not to be run as a module."""

    @cached_property
    def data(self) -> bytes:
        return self.code.encode(errors="replace")

    @cached_property
    def root(self) -> Node:
        parser = Parser(_language())
        root = parser.parse(self.data).root_node
        if root.has_error:
            # The grammar may take a block and the `[` of the next statement for one expression.
            parted = parser.parse(_BLOCK_THEN_ARRAY.sub(b"};", self.data)).root_node
            return root if parted.has_error else parted
        return root

    def span(self, node: Node) -> tuple[int, int]:
        """In characters of the file, where tree-sitter counts bytes of the script."""
        start = self.offset + len(self.data[: node.start_byte].decode(errors="ignore"))
        return start, start + len(text_of(node))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="ignore") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def walk(root: Node, *, stop_at: tuple[str, ...] = ()) -> Iterator[Node]:
    """In the order of the text. Nodes of the types in `stop_at` are given but not entered."""
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        if node.type not in stop_at:
            waiting += reversed(node.named_children)


def syntax_error(script: Script) -> tuple[int, str] | None:
    """The first one, with its offset. Later ones mostly follow from it."""
    node = script.root
    if not node.has_error:
        jsx = next((n for n in walk(node) if n.type.startswith("jsx_")), None)
        said = "This is JSX, which no browser runs. Write plain JavaScript."
        return (script.span(jsx)[0], said) if jsx else None
    while wrong := next((child for child in node.children if child.has_error), None):
        node = wrong
    if node.is_missing:
        return script.span(node)[0], f"Syntax error: `{node.type}` is missing."
    shown = text_of(node).strip().partition("\n")[0][:60]
    return script.span(node)[0], f"Syntax error at or after `{shown}`."


def module_statement(script: Script) -> Node | None:
    """The first statement that only a module may hold."""
    kinds = ("import_statement", "export_statement")
    return next((node for node in script.root.named_children if node.type in kinds), None)


def references(script: Script) -> Iterator[Reference]:
    for node in walk(script.root):
        if node.type in ("import_statement", "export_statement"):
            if source := field(node, "source"):
                start = script.span(source)[0] + 1
                yield Reference(text_of(source)[1:-1], "import", start, names=_asked(node))
        elif node.type in ("call_expression", "new_expression"):
            callee = text_of(field(node, "function") or field(node, "constructor"))
            arguments = field(node, "arguments")
            first = arguments.named_child(0) if arguments and arguments.named_children else None
            if first is None or first.type not in ("string", "template_string"):
                continue
            address = text_of(first)[1:-1]
            if callee in _LOADERS:
                # These are relative to the page, which a script cannot know.
                yield Reference(address, "fetch", script.span(first)[0] + 1, base="")
            elif callee == "import" and "${" not in address:
                yield Reference(address, "import", script.span(first)[0] + 1)


def _asked(statement: Node) -> tuple[str, ...]:
    names = []
    for node in walk(statement):
        if node.type in ("import_specifier", "export_specifier"):
            names.append(text_of(field(node, "name")).strip("'\""))
        elif node.type == "identifier" and node.parent and node.parent.type == "import_clause":
            names.append("default")
    return tuple(names)


def exports(script: Script) -> set[str] | None:
    """None if they cannot be told from this file alone."""
    if script.root.has_error:
        return None
    names = set()
    for statement in script.root.named_children:
        if statement.type != "export_statement":
            continue
        parts = {child.type: child for child in statement.children}
        if "*" in parts:
            return None
        if "default" in parts:
            names.add("default")
        elif declaration := field(statement, "declaration"):
            names |= declared(declaration)
        elif everything := parts.get("namespace_export"):
            names.add(text_of(everything.children[-1]).strip("'\""))
        elif clause := parts.get("export_clause"):
            for item in clause.named_children:
                names.add(text_of(field(item, "alias") or field(item, "name")).strip("'\""))
    return names - {""}


def declared(statement: Node) -> set[str]:
    """The names that a function, class or variable declaration binds."""
    if not statement.type.endswith("_declaration"):
        return set()
    targets = [field(node, "name") for node in (statement, *statement.named_children)]
    return {
        text_of(node)
        for target in targets
        if target
        for node in walk(target)
        if node.type in _BINDINGS
    }
