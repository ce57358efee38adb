"""Finds what is wrong in a site's files without running them."""

import posixpath
import re
from collections.abc import Iterator

from ...core.report import Finding
from ...core.tree import Tree
from ..kinds import SITE_ROOTS
from ..plan import Plan
from .addresses import Reference, line_at
from .files import (
    is_code,
    is_library,
    is_page,
    is_script,
    is_style,
    page_of,
    reachable,
    references_in,
    scripts_in,
    text_in,
)
from .functions import functions_in, is_empty, named, unfinished
from .javascript import Script, exports, module_statement, syntax_error
from .markup import unmatched_brace

Problem = tuple[int, str]
"""An offset in the file's text, and what is wrong there."""

_NEEDS_BUILDING = (".ts", ".tsx", ".jsx", ".vue", ".svelte", ".scss", ".sass")
_AS_MODULE = 'Add type="module" to its script tag.'


def known_files(tree: Tree, plan: Plan | None) -> set[str]:
    """A planned file counts before it is written."""
    return {*tree, *(file.path for file in (plan.files if plan else ()))}


def inspect(path: str, tree: Tree, plan: Plan | None = None) -> list[Finding]:
    """The errors in one file. With no plan it is someone else's, and gets the benefit of doubt."""
    if path not in tree or not is_code(path):
        return []
    text = text_in(tree, path)
    if plan is None and is_library(path, text):
        return []
    problems = list(_in_text(path, text, plan))
    for script in scripts_in(path, text):
        problems += _in_script(path, script, plan)
    files = known_files(tree, plan)
    for reference in references_in(path, text):
        if message := _wrong_address(path, reference, tree, files, plan):
            problems.append((reference.offset, message))
    findings = (Finding(path=path, line=line_at(text, at), message=m) for at, m in sorted(problems))
    return list(dict.fromkeys(findings))


def entry_page(tree: Tree) -> str | None:
    """The first home page that a browser can run as it is, or else the first at all."""
    pages = [page for root in SITE_ROOTS if (page := f"{root}index.html") in tree]
    return min(pages, key=lambda page: unbuilt(tree, page) is not None, default=None)


def unbuilt(tree: Tree, entry: str) -> Finding | None:
    """Why the home page is the source of a site, and not yet a site."""
    text = text_in(tree, entry)
    loaded = [ref for ref in references_in(entry, text) if ref.use in ("script", "module")]
    signs = [f"it loads {ref.address}" for ref in loaded if ref.path.endswith(_NEEDS_BUILDING)]
    if "package.json" in tree:
        if re.search(r"%PUBLIC_URL%|<%= *(htmlWebpackPlugin|BASE_URL)", text):
            signs.append("it is a bundler's template")
        words = re.sub(r"(?is)<(title|noscript|style)\b.*?</\1>|<[^<>]*>", "", text).strip()
        if not words and "<script" not in text.lower():
            sources = (p for p in tree if p.startswith("src/") and p.endswith(_NEEDS_BUILDING[:5]))
            signs += [f"nothing loads {path}" for path in sources]
        for path in reachable(tree, [entry]):
            code = text_in(tree, path)
            for ref in () if is_library(path, code) else references_in(path, code):
                if ref.use == "import" and _is_package(ref, tree):
                    signs.append(f"{path} imports the package {ref.address}")
                elif ref.use == "import" and ref.path.endswith(_NEEDS_BUILDING):
                    signs.append(f"{path} imports {ref.address}")
    if not signs:
        return None
    message = (
        f"This site has not been built: {signs[0]}, so a browser cannot run it as it is. Build it "
        "(usually with `npm run build`, and a relative base path), then check the built folder."
    )
    return Finding(path=entry, message=message)


def site_files(tree: Tree, entry: str, plan: Plan | None) -> list[str]:
    """Others' repositories also hold templates and tools, so there only what is linked counts."""
    if plan is None:
        return reachable(tree, [entry])
    pages = (path for path in sorted(tree) if is_page(path) and not path.startswith("tests/"))
    return reachable(tree, [entry, *pages], libraries=True)


def inspect_site(tree: Tree, entry: str, plan: Plan | None) -> list[Finding]:
    used = site_files(tree, entry, plan)
    planned = [file.path for file in plan.files] if plan else []
    findings = [
        finding
        for path in dict.fromkeys([*used, *planned])
        for finding in inspect(path, tree, plan)
    ]
    for path in planned:
        if path not in tree:
            findings.append(Finding(path=path, message="This planned file is missing. Write it."))
        elif is_code(path) and path not in used:
            # A script may load another by a name that it works out.
            name = posixpath.basename(path)
            if not any(name in text_in(tree, other) for other in used):
                message = "No page loads this file. Load it from a page, or import it."
                findings.append(Finding(path=path, message=message))
    return findings


def _in_text(path: str, text: str, plan: Plan | None) -> Iterator[Problem]:
    if is_page(path) and (unclosed := page_of(path, text).unclosed) is not None:
        yield unclosed, "This element is never closed, so the rest of the page is lost. Close it."
    if plan and is_style(path) and (brace := unmatched_brace(text)) is not None:
        yield brace, "This brace has no partner, so rules after it are lost."


def _in_script(path: str, script: Script, plan: Plan | None) -> Iterator[Problem]:
    if error := syntax_error(script):
        yield error
        return
    if script.classic and (statement := module_statement(script)):
        yield script.span(statement)[0], f"Only a module may import or export. {_AS_MODULE}"
    functions = list(functions_in(script))
    needed = [
        function.name
        for need in (plan.requirements if plan else ())
        for name in need.met_by
        if name.startswith(f"{path}:")
        for function in named(functions, name.partition(":")[2])
        if function.name == name.partition(":")[2]
    ]
    for function in functions:
        # In others' code, a method that only throws is mostly an abstract one.
        doubtful = plan is None and "." in function.name
        if (unfinished(function) and not doubtful) or (
            function.name in needed and is_empty(function)
        ):
            yield script.span(function.node)[0], f"{function.name} is only a stub. Write its body."


def _is_package(reference: Reference, tree: Tree) -> bool:
    if not reference.is_bare:
        return False
    pages = (page_of(path, text_in(tree, path)) for path in tree if is_page(path))
    return not any(
        reference.address == name or (name.endswith("/") and reference.address.startswith(name))
        for page in pages
        for name in page.mapped
    )


def _wrong_address(
    path: str, reference: Reference, tree: Tree, files: set[str], plan: Plan | None
) -> str | None:
    address, use = reference.address[:200], reference.use
    # A style sheet may name files for rules that no page uses, and a page's script may fill in
    # an address. The browser's check sees which are really asked for.
    if use == "icon" or (plan is None and (use == "fetch" or (use == "asset" and is_style(path)))):
        return None
    if reference.is_outside:
        if use == "link" or (use == "fetch" and plan and plan.services):
            return None
        return (
            f"{address} is on another site, so this one would not work offline. "
            "Do without it, or keep a copy in the project."
        )
    if not reference.path:
        return None
    if reference.is_bare:
        if not _is_package(reference, tree):
            return None
        return f"A browser cannot import {address!r}. Import a file of the site, as in './game.js'."
    if reference.path.startswith("/"):
        return f"{address} starts at the host's root, so it breaks in a sub-path. Make it relative."
    if use in ("fetch", "base") or "{{" in address or "${" in address:
        return None
    target = reference.target(path, files)
    if target is None:
        return f"{address} leads to no file of the site. Correct the address, or add the file."
    if use in ("script", "module", "import") and target.endswith(_NEEDS_BUILDING):
        return f"A browser cannot run {address}, and there is no build step. Use plain JavaScript."
    return _wrong_script(reference, target, tree) if target in tree and is_script(target) else None


def _wrong_script(reference: Reference, target: str, tree: Tree) -> str | None:
    script = Script(text_in(tree, target))
    if reference.use == "script" and not script.root.has_error and module_statement(script):
        return f"{target} imports or exports, which only a module may. {_AS_MODULE}"
    offered = exports(script) if reference.names else None
    missing = [name for name in reference.names if offered is not None and name not in offered]
    if missing:
        has = ", ".join(sorted(offered or ())[:20]) or "nothing"
        return f"{target} does not export {', '.join(missing)}. It exports {has}."
    return None
