"""Parses TypeScript, with or without JSX, and reads what it defines and exports."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from ...site.javascript import Script, field, text_of, walk

ENDINGS = (".ts", ".tsx")
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
_FUNCTIONS = ("function_declaration", "generator_function_declaration", "class_declaration")
# Valid code that the grammar misreads: a member such as `in_stock` with no semicolon before it,
# and the type `import("a").B`.
_TRIPS = re.compile(rb"\bin(?=[_0-9]\w*\??:)|\bimport\([^()\n]*\)(?=\.[A-Z])")


@cache
def _language(jsx: bool) -> Language:
    grammars = tree_sitter_typescript
    return Language(grammars.language_tsx() if jsx else grammars.language_typescript())


@dataclass(frozen=True)
class Module(Script):
    jsx: bool = True

    @classmethod
    def of(cls, path: str, text: str) -> Self:
        return cls(text, jsx=path.endswith(".tsx"))

    @cached_property
    def root(self) -> Node:
        parser = Parser(_language(self.jsx))
        root = parser.parse(self.data).root_node
        if root.has_error:
            # A | is valid wherever an & is, and the grammar trips on a bare & in JSX.
            plain = _TRIPS.sub(lambda found: b"_" * len(found[0]), self.data.replace(b"&", b"|"))
            return parser.parse(plain.replace(b"export type *", b"export      *")).root_node
        return root

    def line_at(self, offset: int) -> int:
        return self.code.count("\n", 0, offset) + 1

    def definitions(self) -> set[str]:
        """What the top level declares, and every named function inside."""
        names = {name for statement in self.root.named_children for name in _declared(statement)}
        for node in walk(self.root):
            value = field(node, "value") if node.type == "variable_declarator" else None
            if node.type in _FUNCTIONS or (value and value.type == "arrow_function"):
                names.add(text_of(field(node, "name")))
        return names - {""}

    def exports(self) -> tuple[set[str], list[str]]:
        """The names, and the modules of which it passes on everything."""
        names, passed_on = set(), []
        for statement in self.root.named_children:
            if statement.type != "export_statement":
                continue
            parts = {child.type: child for child in statement.children}
            if "*" in parts:
                passed_on.append(text_of(field(statement, "source"))[1:-1])
            elif "default" in parts:
                names.add("default")
            elif whole := parts.get("namespace_export"):
                names.add(text_of(whole.children[-1]))
            elif clause := parts.get("export_clause"):
                items = clause.named_children
                names |= {text_of(field(item, "alias") or field(item, "name")) for item in items}
            else:
                names.update(_declared(statement))
        return names - {""}, passed_on


def _declared(statement: Node) -> Iterator[str]:
    statement = field(statement, "declaration") or statement
    if statement.type == "ambient_declaration" and statement.named_children:
        statement = statement.named_children[0]
    declarators = [node for node in statement.named_children if node.type == "variable_declarator"]
    for owner in declarators or [statement]:
        if target := field(owner, "name"):
            yield from (text_of(node) for node in walk(target) if node.type in _NAMES)
