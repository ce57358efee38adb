"""How long checking again takes after an edit of one file, as a share of a full check.

The app is the tests' shop, with custom actions, a rule, a custom page and five requirements. Each
edit is harmless, and is made to the same fully checked tree. An edit that can affect everything
gets a full check, which is timed like any other.
"""

import argparse
import json
import os
import statistics
import sys
import time
from dataclasses import replace
from typing import Any

from benchmarks.environment_tasks import FIXTURES
from benchmarks.product import scratch_home
from benchmarks.results import Bar, Panel, add_results_option, publish
from engine.core.cancel import CancelToken
from engine.core.recheck import Recheck
from engine.core.report import Commands, Report
from engine.core.settings import load_settings
from engine.core.tree import File, Tree
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.integrating import integrate
from engine.verify.rechecking import choose, recheck_tree
from engine.verify.spared import NOTHING, Spared

TARGET = 0.25
_SOURCE = "app/frontend/src"
_ADDED_TEST = (
    "def test_the_server_can_be_imported():\n    import server\n\n    assert server.__name__\n"
)
EDITS = {
    "doc": ("README.md", "\n## ", "\nAsk the shop for access.\n\n## "),
    "back-end-test": ("app/backend/tests/api/test_products.py", "\ndef test_", "\ndef test_that_"),
    "added-test": ("app/backend/tests/test_own.py", "", _ADDED_TEST),
    "api-acceptance-test": ("tests/test_acceptance.py", "stock=2)", 'stock=2, name="Ivy")'),
    "browser-acceptance-test": ("tests/test_acceptance.py", 'text("25.00")', 'text("25.0")'),
    "custom-page": (f"{_SOURCE}/screens/CartScreen.tsx", "Nothing here yet", "Your cart is empty"),
    "shared-component": (f"{_SOURCE}/components/ui/Badge.tsx", "\nexport ", "\n// Ours.\nexport "),
    "back-end-feature": ("app/backend/server/features/checkout.py", "\ndef ", "\n# Ours.\ndef "),
    "manifest": ("app/backend/requirements.txt", "\n", "\n\n"),
}
"""A path, and the first text in it with what replaces that."""


def shop(*, environment: bool) -> Tree:
    folder = FIXTURES / "blueprints" / "shop"
    design = json.loads(folder.with_suffix(".json").read_bytes()) | {"environment": environment}
    written = {
        path.relative_to(folder).as_posix(): File(path.read_bytes(), origin="agent")
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    return integrate(Blueprint.model_validate(design), written, "no model wrote it")[0]


def edited(tree: Tree, path: str, old: str, new: str) -> Tree:
    file = tree.get(path, File(b""))
    if old not in (text := file.data.decode()):
        raise SystemExit(f"{path} no longer holds {old!r}. Choose another edit of it.")
    return {**tree, path: replace(file, data=text.replace(old, new, 1).encode(), origin="user")}


def _check(tree: Tree, earlier: Report, spared: Spared) -> Recheck:
    found = recheck_tree(
        tree,
        earlier,
        spared,
        settings=load_settings(),
        notify=lambda *_, **__: None,
        cancel=CancelToken(),
        kind="webapp",
    )
    if found.assumed.verdict != "verified":
        raise SystemExit(f"The shop is {found.assumed.verdict}: {found.assumed.model_dump_json()}")
    return found


def _timed(before: Tree, earlier: Report, tree: Tree | None) -> tuple[dict[str, Any], Report]:
    """With no edited tree, a full check. The time includes choosing what to leave out."""
    began = time.monotonic()
    spared = choose("webapp", before, earlier, tree) if tree else NOTHING
    found = _check(tree or before, earlier, spared)
    report = found.assumed
    checks = (*report.checks, *(report.environment.checks if report.environment else ()))
    figures = {
        "seconds": round(time.monotonic() - began, 2),
        "ran": {check.name: check.seconds for check in checks if check.name not in found.carried},
        "proven_again": [need.id for need in report.requirements if need.id not in found.carried],
        "narrowed": sorted(found.narrowed),
    }
    print(json.dumps(figures), file=sys.stderr)
    return figures, report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", nargs="+", choices=EDITS, default=list(EDITS))
    parser.add_argument("--rounds", type=int, default=1, help="the figures are their medians")
    parser.add_argument("--environment", action="store_true", help="with an OpenEnv environment")
    parser.add_argument("--warm", action="store_true", help="leave out the check that warms caches")
    add_results_option(parser, "recheck")
    given = parser.parse_args()
    tree = shop(environment=given.environment)
    trees = {name: edited(tree, *EDITS[name]) for name in given.edits}
    earlier = Report(checks=(), commands=Commands(setup="", start="", test=""))
    samples: dict[str, list[dict[str, Any]]] = {name: [] for name in ("full", *trees)}
    with scratch_home():
        if not given.warm:
            _check(tree, earlier, NOTHING)
        for _ in range(given.rounds):
            full, earlier = _timed(tree, earlier, None)
            samples["full"].append(full)
            for name, changed in trees.items():
                samples[name].append(_timed(tree, earlier, changed)[0])
    seconds = {n: statistics.median(one["seconds"] for one in each) for n, each in samples.items()}
    ratios = {name: round(seconds[name] / seconds["full"], 3) for name in trees}
    results = {
        "target": TARGET,
        "ratios": ratios,
        "misses": [name for name, ratio in ratios.items() if ratio > TARGET],
        "environment": given.environment,
        "load": round(os.getloadavg()[1], 1),
        "samples": samples,
    }
    bars = [
        Bar(name, ratio, f"{ratio:.2f}, {seconds[name]:.1f} s") for name, ratio in ratios.items()
    ]
    panel = Panel(f"Share of a full check of {seconds['full']:.0f} s (target {TARGET})", bars, 1)
    publish(given.results, results, "Checking again after an edit of one file", [panel])


if __name__ == "__main__":
    main()
