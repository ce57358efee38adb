"""How long checking again takes after an edit of one file, as a share of a full check.

The app is the tests' shop, with custom actions, a rule, a custom page and five requirements. Its
import warms the caches. Then it is checked in full, and harmless edits are saved one after another,
each followed by the editor's check. A time is that from asking for a check until its run has ended.
"""

import argparse
import json
import os
import statistics
import sys
import time
from datetime import UTC, datetime
from typing import Any

from benchmarks.environment_tasks import FIXTURES
from benchmarks.product import positive, scratch_home
from benchmarks.results import Bar, Panel, add_results_option, publish
from engine.core.recheck import Recheck
from engine.core.tree import File, Tree
from engine.deliver.archive import pack
from engine.runs import Runs, open_runs
from engine.stacks.webapp.blueprint import Blueprint
from engine.stacks.webapp.integrating import integrate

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


def _save(runs: Runs, run_id: str, path: str, old: str, new: str) -> None:
    project_id = runs.run(run_id).project_id
    if not old:
        runs.editor.create(project_id, path)
    text = runs.editor.open(project_id, path).text or ""
    if old not in text:
        raise SystemExit(f"{path} no longer holds {old!r}. Choose another edit of it.")
    runs.editor.keep(project_id, path, text.replace(old, new, 1), text)
    runs.save_drafts(runs.editor.files(project_id).revision.id)


def _timed(runs: Runs, run_id: str, *, quick: bool) -> dict[str, Any]:
    began = time.monotonic()
    run = runs.wait(runs.check_again(run_id, quick=quick).id, lambda _: None)
    seconds = round(time.monotonic() - began, 2)
    found = Recheck(assumed=run.report) if run.report else runs.editor.rechecked(runs.view(run.id))
    if found is None or found.assumed.verdict != "verified":
        raise SystemExit(f"The shop is not verified: {found.assumed if found else run.error}")
    figures = {
        "seconds": seconds,
        "ran": [(check.name, check.seconds) for check in found.ran],
        "proven_again": [need.id for need in found.retried],
        "narrowed": sorted(found.narrowed),
    }
    print(json.dumps(figures), file=sys.stderr)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", nargs="+", choices=EDITS, default=list(EDITS))
    parser.add_argument("--rounds", type=positive, default=1, help="the figures are their medians")
    parser.add_argument("--environment", action="store_true", help="with an OpenEnv environment")
    parser.add_argument("--warm", action="store_true", help="do not wait for the import's check")
    add_results_option(parser, "recheck")
    given = parser.parse_args()
    archive = pack(shop(environment=given.environment), "shop", datetime.now(UTC))
    edits = list(dict.fromkeys(given.edits))
    samples: dict[str, list[dict[str, Any]]] = {name: [] for name in ("full", *edits)}
    with scratch_home(), open_runs() as runs:
        for number in range(given.rounds):
            run_id = runs.library.import_zip("shop.zip", archive).id
            if given.warm or number:
                runs.cancel(run_id)
            runs.wait(run_id, lambda _: None)
            samples["full"].append(_timed(runs, run_id, quick=False))
            for name in edits:
                _save(runs, run_id, *EDITS[name])
                samples[name].append(_timed(runs, run_id, quick=True))
    seconds = {n: statistics.median(one["seconds"] for one in each) for n, each in samples.items()}
    ratios = {name: round(seconds[name] / seconds["full"], 3) for name in edits}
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
