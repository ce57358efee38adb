"""A file's public face in few tokens, for the writers of the files that depend on it."""

from collections.abc import Iterable, Iterator

from .files import is_page, is_style, page_of, scripts_in
from .functions import functions_in
from .javascript import Script, declared, exports, field, text_of
from .markup import style_names

_MAX_ITEMS = 80
_SHORT_VALUE = 60


def outline(path: str, text: str) -> str:
    lines = []
    if is_page(path):
        page = page_of(path, text)
        loaded = [
            f"{ref.address} (module)" if ref.use == "module" else ref.address
            for ref in page.references
            if ref.use in ("script", "module", "style")
        ]
        lines += [_listed("loads", loaded), _listed("ids", page.ids)]
        lines += [_listed("classes", page.classes), *dict.fromkeys(page.controls[:_MAX_ITEMS])]
    elif is_style(path):
        classes, properties = style_names(text)
        lines += [_listed("classes", classes), _listed("custom properties", properties)]
    for script in scripts_in(path, text):
        lines += list(_interface(script))[:_MAX_ITEMS]
    return "\n".join(filter(None, lines))


def _listed(title: str, items: Iterable[str]) -> str:
    shown = list(dict.fromkeys(items))[: _MAX_ITEMS * 2]
    return f"{title}: {', '.join(shown)}" if shown else ""


def _interface(script: Script) -> Iterator[str]:
    """A module's exports, or all that a classic script puts in the page's scope."""
    exported = exports(script)
    functions = [function for function in functions_in(script) if not function.is_local]
    for statement in script.root.named_children:
        is_export = statement.type == "export_statement"
        declaration = field(statement, "declaration") or statement
        names = declared(declaration)
        if exported and not is_export and exported.isdisjoint(names):
            continue
        prefix = "export " if exported and names else ""
        if is_export and any(child.type == "default" for child in statement.children):
            prefix = "export default "
        inside = [
            function
            for function in functions
            if statement.start_byte <= function.node.start_byte < statement.end_byte
            and "#" not in function.name
        ]
        whole = " ".join(text_of(statement).split())
        for name in sorted(names):
            if own := next((function for function in inside if function.name == name), None):
                yield f"{prefix}function {own.signature}"
            elif declaration.type == "class_declaration":
                yield f"{prefix}class {name}"
            else:
                yield whole if len(whole) <= _SHORT_VALUE else f"{prefix}const {name}"
            yield from (f"  {f.signature}" for f in inside if f.name.startswith(f"{name}."))
        if not names and is_export:
            yield whole if len(whole) <= 2 * _SHORT_VALUE else f"{prefix}…"
        if not names and (is_export or whole.startswith(("window.", "globalThis."))):
            yield from (f"  {function.signature}" for function in inside)
