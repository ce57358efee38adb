"""The cost of a tool step and of a reset, and the memory of 64 sessions, with 10,000 rows."""

import argparse
import json
from pathlib import Path

from benchmarks.environment_tasks import HOURS, installed, project
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine.core.tree import File
from engine.stacks.webapp.checks import DEMO_PATH

_ROWS = 10_000
_TARGET_MB = 1024
_INSIDE = Path(__file__).with_name("inside") / "environment_speed.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_results_option(parser, "environment_speed")
    arguments = parser.parse_args()
    tree = dict(project("tracker"))
    demo = json.loads(tree[DEMO_PATH].data)
    few = demo["issues"]
    demo["issues"] += [
        few[n % len(few)] | {"id": n, "title": f"{few[n % len(few)]['title']} {n}"}
        for n in range(len(few) + 1, _ROWS + 1)
    ]
    tree |= {DEMO_PATH: File(json.dumps(demo).encode()), "speed.py": File(_INSIDE.read_bytes())}
    with installed(tree) as trial:
        ended = trial.sandbox.run("env/.venv/bin/python -P speed.py", timeout=HOURS)
    if ended.exit_code:
        raise SystemExit(ended.output)
    results = json.loads(ended.output.splitlines()[-1])
    medians = {call: spread["median"] for call, spread in results["ms"].items()}
    memory = {"peak": results["peak_mb"], "target": _TARGET_MB}
    panels = [
        Panel(f"Median ms, with {results['issues']:,} issues", bars_of(medians)),
        Panel(f"MB, with {results['sessions']} sessions", bars_of(memory)),
    ]
    publish(arguments.results, results, "An environment's speed", panels)


if __name__ == "__main__":
    main()
