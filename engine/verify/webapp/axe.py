"""Runs axe-core on the pages that the `pages` check has open, and reports it as a check apart."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...core.report import Finding
from ...stacks.webapp.checks import AXE_PATH, PACKAGE_PATH
from ..findings import shortened
from ..trial import Skipped, Trial
from .faults import Faults
from .tour import Stop

if TYPE_CHECKING:
    from playwright.sync_api import Page

_COPY = ".axe-core"
_MOST_ELEMENTS = 4
# Lesser rules are turned off, not filtered out afterwards: some of them are the slowest.
_RUN = """async (most) => {
    for (const animation of document.getAnimations()) try { animation.finish(); } catch {}
    const grave = (impact) => impact === "serious" || impact === "critical";
    const lesser = axe._audit.rules.filter((rule) => rule.impact && !grave(rule.impact));
    const { violations } = await axe.run(document, {
        resultTypes: ["violations"], elementRef: true, selectors: false, iframes: false,
        preload: false, rules: Object.fromEntries(lesser.map((r) => [r.id, { enabled: false }])),
    });
    return violations.filter((rule) => grave(rule.impact)).flatMap((rule) => {
        const nodes = rule.nodes.map((node) => ({
            rule: rule.id, help: rule.help, html: node.html, own: !!node.element?.closest("main"),
            why: [...node.any, ...node.all, ...node.none].map((check) => check.message).join("; "),
            look: node.element?.tagName + node.element?.getAttribute("class"),
        }));
        return [...new Map(nodes.map((node) => [node.look, node])).values()].slice(0, most);
    });
}"""


@dataclass
class Audit:
    source: str = ""
    """Empty where the app has no axe-core."""
    faults: Faults = field(default_factory=Faults)
    audited: dict[object, Stop] = field(default_factory=dict)
    _seen: set[object] = field(default_factory=set)

    def load(self, trial: Trial) -> None:
        """Files are not read from node_modules, so it is copied out first."""
        trial.sandbox.run(f"mkdir -p {_COPY} && cp {AXE_PATH} {_COPY}", timeout=60)
        copies = trial.sandbox.get(_COPY).values()
        self.source = "".join(file.data.decode(errors="replace") for file in copies)
        trial.sandbox.run(f"rm -rf {_COPY}", timeout=60)

    def run(self, page: "Page", stop: Stop) -> None:
        """Once for each kind of page, and for each page of the blueprint's."""
        key = stop.path if stop.kind in ("dashboard", "page") else stop.kind
        key = f"{stop.file} {bool(stop.viewer.token)}" if stop.file else key
        if not self.source or key in self.audited:
            return
        if not page.evaluate("() => Boolean(window.axe?._audit)"):
            page.evaluate(f"() => {{ {self.source}\n}}")
        for node in page.evaluate(_RUN, _MOST_ELEMENTS):
            file = stop.file if node["own"] else None
            if (fault := (file, node["rule"], node["look"])) not in self._seen:
                self._seen.add(fault)
                self.faults.add(Finding(path=file, message=_described(node)), str(stop))
        self.audited[key] = stop

    def check(self, trial: Trial, why_none: str) -> None:
        if not self.source:
            raise Skipped(
                f"axe-core is not installed. Add it to the devDependencies of {PACKAGE_PATH}, "
                "then check again."
            )
        if not self.audited:
            raise Skipped(why_none)
        trial.log.extend(f"Ran axe-core on {stop}" for stop in self.audited.values())
        self.faults.conclude()


def _described(node: dict[str, Any]) -> str:
    element, why = shortened(node["html"], 300), shortened(node["why"], 500)
    return f"{node['help']} (axe-core's rule {node['rule']}).\nElement: {element}\n{why}"
