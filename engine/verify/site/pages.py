"""Opens every page, follows the links that the browser ends up with, and takes the screenshots."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urldefrag

from playwright.sync_api import Browser

from ...core.report import Finding
from ...core.tree import Tree
from ...stacks.plan import Plan
from ...stacks.site.addresses import Reference, line_at
from ...stacks.site.files import is_page, references_in, scripts_in, text_in
from ...stacks.site.inspecting import site_files
from ..trial import Failed, Trial
from .serving import BASE, ORIGIN
from .tab import Link, Seen, open_tab

MAX_PAGES = 60
_PICTURED = 4
# Others are routes or parameters, or by custom lead nowhere.
_ANCHOR = re.compile(r"(?!(top|close|void|null|none)$)[^\W\d_][\w.:-]*", re.IGNORECASE)
_READS_HASH = re.compile(r"location\.hash|hashchange")


def check_pages(
    trial: Trial, browser: Browser, entry: str, plan: Plan | None, seen: dict[str, Seen]
) -> None:
    """Fills `seen`, by page."""
    services = bool(plan and plan.services)
    pages = [path for path in site_files(trial.tree, entry, plan) if is_page(path)]
    with open_tab(trial, browser, "laptop", services=services) as tab:
        for number, path in enumerate(pages):
            if number == MAX_PAGES:
                trial.log.append(f"The other {len(pages) - number} pages were read, not opened.")
                break
            title = "Home" if path == entry else path if number < _PICTURED else ""
            seen[path] = tab.open(path, screenshot=title)
            trial.log.append(f"Opened {path}")
            if seen[path].hung:
                raise Failed(*(finding for page in seen.values() for finding in page.findings))
            targets = dict.fromkeys(_target(link, trial.tree) for link in seen[path].links)
            pages += [page for page in targets if page and is_page(page) and page not in pages]
    findings = [finding for page in seen.values() for finding in page.findings]
    with open_tab(trial, browser, "phone", services=services) as tab:
        findings += [
            finding.model_copy(update={"message": f"On a phone: {finding.message}"})
            for finding in tab.open(entry, screenshot="Home").findings
            if finding not in findings
        ]
    if seen[entry].blank:
        findings.append(Finding(path=entry, message="The page shows nothing."))
    if findings := findings + list(_dead_links(trial.tree, seen, _code(trial.tree, entry, plan))):
        raise Failed(*findings)


def check_ids(trial: Trial, entry: str, plan: Plan, seen: Mapping[str, Seen]) -> None:
    """An id counts if a page has it once loaded, or if a script gives it to an element later."""
    present = {name for page in seen.values() for name in page.ids}
    code = _code(trial.tree, entry, plan)
    sets_id = r"""(?:(?<![\w-])id\s*[=:]|setAttribute\(\s*["']id["']\s*,)\s*\\?["'`]"""
    missing = [
        Finding(path=entry, message=f'No element has the id "{name}", which was asked for.')
        for name in plan.element_ids
        if name not in present and not re.search(rf"""{sets_id}{re.escape(name)}\\?["'`]""", code)
    ]
    if missing:
        raise Failed(*missing)


def loads(trial: Trial, browser: Browser, entry: str, plan: Plan) -> bool:
    """Whether the home page opens with nothing wrong."""
    with open_tab(trial, browser, "laptop", services=bool(plan.services)) as tab:
        seen = tab.open(entry)
    return not (seen.findings or seen.blank)


def _code(tree: Tree, entry: str, plan: Plan | None) -> str:
    paths = site_files(tree, entry, plan)
    return "\n".join(s.code for path in paths for s in scripts_in(path, text_in(tree, path)))


def _target(link: Link, tree: Tree) -> str | None:
    if not link.address.startswith(BASE):
        return None
    return Reference(f"./{link.address.removeprefix(BASE)}", "link", 0).target("", tree)


def _dead_links(tree: Tree, seen: Mapping[str, Seen], code: str) -> Iterator[Finding]:
    routed = bool(_READS_HASH.search(code))
    for path, page in seen.items():
        text = text_in(tree, path)
        offsets = {ref.address: ref.offset for ref in reversed(references_in(path, text))}
        for link in page.links:
            target, anchor = _target(link, tree), unquote(urldefrag(link.address).fragment)
            if not link.address.startswith(f"{ORIGIN}/"):
                continue
            if not link.address.startswith(BASE):
                problem = "leaves the site's sub-path. Make it relative."
            elif target is None:
                problem = "leads to no file of the site."
            elif target in seen and _ANCHOR.fullmatch(anchor) and anchor not in seen[target].ids:
                if routed or link.scripted or f"#{anchor}" in code.replace(f'href="#{anchor}', ""):
                    continue
                problem = f'leads nowhere: {target} has no element with the id "{anchor}".'
            else:
                continue
            offset = offsets.get(link.written.strip())
            line = None if offset is None else line_at(text, offset)
            yield Finding(path=path, line=line, message=f"The link {link.written[:200]} {problem}")
