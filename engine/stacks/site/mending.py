"""The fixes to a site that need no model. Each has only one sensible outcome."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote

from ...core.errors import InputError
from ...core.report import Report
from ...core.text import decode
from ...core.tree import File, Tree
from ..plan import Plan
from .addresses import Reference
from .files import is_code, is_script, references_in
from .inspecting import known_files
from .javascript import Script, declared, exports, module_statement

_WEB_FONTS = re.compile(r"(https?:)?//fonts\.(googleapis\.com|gstatic\.com|bunny\.net)\b")


@dataclass(frozen=True, order=True)
class _Edit:
    path: str
    start: int
    end: int
    text: str
    sentence: str


def mend(
    plan: Plan, written: Tree, report: Report | None
) -> tuple[Plan, dict[str, File], list[str]]:
    """Every fix follows from the files alone, so `report` is not needed."""
    before = dict(_texts(written))
    texts, files, sentences = dict(before), known_files(written, plan), []
    # In this order, since each lets the next see more: an export added makes a file a module.
    for fix in (_addresses, _exports, _modules):
        edits = sorted({edit for path in texts for edit in fix(path, texts, files)})
        for edit in reversed(edits):
            text = texts[edit.path]
            texts[edit.path] = text[: edit.start] + edit.text + text[edit.end :]
        sentences += [edit.sentence for edit in edits]
    changed = {
        path: replace(written[path], data=text.encode())
        for path, text in texts.items()
        if text != before[path]
    }
    return plan, {**written, **changed}, list(dict.fromkeys(sentences))


def _texts(written: Tree) -> Iterator[tuple[str, str]]:
    for path, file in written.items():
        try:
            if is_code(path) and not path.startswith("tests/"):
                yield path, decode(file.data, path)
        except InputError:
            continue


def _addresses(path: str, texts: dict[str, str], files: set[str]) -> Iterator[_Edit]:
    text = texts[path]
    references = references_in(path, text)
    mapped = any('"importmap"' in other for other in texts.values())
    for reference in references:
        if _WEB_FONTS.match(reference.address) and reference.use in ("style", "icon"):
            if reference.whole:
                said = f"Removed a web font from {path}, so that the site works offline."
                yield _Edit(path, *reference.whole, "", said)
        elif reference.use == "base" or (reference.is_bare and mapped):
            continue
        elif text.startswith(reference.address, reference.offset) and (
            better := _better(path, reference, files)
        ):
            end = reference.offset + len(reference.path)
            said = f"Changed {reference.path} to {better} in {path}, so that it finds its file."
            yield _Edit(path, reference.offset, end, better, said)


def _better(path: str, reference: Reference, files: set[str]) -> str | None:
    if not reference.path or "${" in reference.path:
        return None
    target = reference.target(path, files)
    if target and not (reference.path.startswith("/") or reference.is_bare):
        return None
    if not target and reference.use != "fetch":
        name = posixpath.basename(unquote(reference.path)).casefold()
        # A bare name with no ending is a package's, even if a file of the site resembles it.
        loose = reference.use == "import" and not reference.is_bare
        names = (name, f"{name}.js") if loose else (name,)
        alike = [f for f in files if posixpath.basename(f).casefold() in names and f != path]
        # A folder's index.html is not the home page.
        target = alike[0] if len(alike) == 1 and name != "index.html" else None
    if not target:
        return None
    relative = quote(posixpath.relpath(f"/{target}", f"/{reference.folder(path)}"))
    bare = reference.use == "import" and not relative.startswith("../")
    return f"./{relative}" if bare else relative


def _exports(path: str, texts: dict[str, str], files: set[str]) -> Iterator[_Edit]:
    for reference in references_in(path, texts[path]):
        target = reference.target(path, texts)
        if not (reference.names and target and is_script(target)):
            continue
        script = Script(texts[target])
        if (offered := exports(script)) is None:
            continue
        for statement in script.root.named_children:
            names = declared(statement)
            if names.intersection(reference.names) and names.isdisjoint(offered):
                start = script.span(statement)[0]
                said = f"Exported {', '.join(sorted(names))} from {target}, since it is imported."
                yield _Edit(target, start, start, "export ", said)


def _modules(path: str, texts: dict[str, str], files: set[str]) -> Iterator[_Edit]:
    for reference in references_in(path, texts[path]):
        target = reference.target(path, texts)
        if not (reference.use == "script" and reference.whole and target and is_script(target)):
            continue
        script = Script(texts[target])
        if not script.root.has_error and module_statement(script):
            start, end = reference.whole
            tag = re.sub(r"""\stype\s*=\s*("[^"]*"|'[^']*'|[^\s>]*)""", "", texts[path][start:end])
            said = f"Loaded {target} as a module in {path}, since it imports or exports."
            yield _Edit(path, start, end, f'<script type="module"{tag[len("<script") :]}', said)
