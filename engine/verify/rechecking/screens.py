"""Whether an edit of the front end stays within some custom pages.

All pages are one bundle, so a file's imports and its top level run on every page. An edit stays
within its page only if nothing but the router names the file, and loading it does nothing.
"""

from collections.abc import Collection

from tree_sitter import Node

from ...core.errors import InputError
from ...core.tree import Tree
from ...stacks.site.javascript import field, text_of
from ...stacks.webapp.evolving import blueprint_of
from ...stacks.webapp.names import name_app
from ...stacks.webapp.source.screens import module_at

_SOURCE = "app/frontend/src/"
_ROUTER = f"{_SOURCE}router.tsx"
_IN_EVERY_APP = {"@/kit", "react", "react-router", "lucide-react"}
_DECLARATIONS = {"function_declaration", "type_alias_declaration", "interface_declaration"}
_DEFERRED = {"arrow_function", "function_expression", "method_definition"}
_EFFECTS = {
    *("call_expression", "new_expression", "await_expression", "update_expression"),
    *("assignment_expression", "augmented_assignment_expression"),
}


def stays_within(paths: Collection[str], before: Tree, tree: Tree) -> bool:
    try:
        pages = {p.file: p.cls for p in name_app(blueprint_of(tree)).pages if p.page.custom}
    except InputError:
        return False
    if _ROUTER not in tree or tree[_ROUTER].origin != "frame":
        return False
    others = {p: f.data for p, f in tree.items() if p.startswith(_SOURCE) and p != _ROUTER}
    if any(b"import.meta.glob" in others[p] for p in others if tree[p].origin != "frame"):
        return False
    for path in paths:
        if path not in pages or path not in before or path not in tree:
            return False
        if any(pages[path].encode() in data for p, data in others.items() if p != path):
            return False
        old, new = _imports_if_inert(path, before), _imports_if_inert(path, tree)
        if old is None or new is None or not (old ^ new) <= _IN_EVERY_APP:
            return False
    return True


def _imports_if_inert(path: str, tree: Tree) -> set[str] | None:
    root, imports = module_at(path, tree).root, set()
    for statement in root.named_children:
        node = field(statement, "declaration") or statement
        if node.type == "import_statement":
            imports.add(text_of(field(node, "source"))[1:-1])
        elif node.type == "lexical_declaration":
            if _has_effect(node):
                return None
        elif node.type not in (*_DECLARATIONS, "comment"):
            return None
    return None if root.has_error else imports


def _has_effect(declaration: Node) -> bool:
    waiting = [declaration]
    while waiting:
        node = waiting.pop()
        if node.type in _EFFECTS:
            return True
        if node.type not in _DEFERRED:
            waiting += node.named_children
    return False
