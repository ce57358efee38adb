import argparse

import benchmarks.scale
from benchmarks.product import positive
from benchmarks.results import Bar, Panel, add_results_option, publish
from benchmarks.scale import entities, rows, stored
from benchmarks.scale.growth import TIMES, Growth, Stage, growth

# What has the size, its usual size, and how often it is timed.
_GROWING: dict[str, tuple[Stage, str, int, int]] = {
    "render": (entities.rendered, "entities", 6, 3),
    "build": (entities.built, "entities", 6, 1),
    "files": (stored.files, "files", 300, 3),
    "events": (stored.events, "events", 500, 15),
    "projects": (stored.projects, "projects", 100, 15),
}
_PARTS = (*_GROWING, "rows")


def _ratios(unit: str, jobs: dict[str, Growth]) -> Panel:
    few, many = next(iter(jobs.values()))["sizes"]
    bars = [
        Bar(job, it["ratio"], f"{it['ratio']} ({it['ms'][0]:,} to {it['ms'][1]:,} ms)")
        for job, it in jobs.items()
    ]
    full = max(TIMES, *(it["ratio"] for it in jobs.values()))
    return Panel(f"{many:,} {unit} against {few:,}: times as long", bars, full)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.scale", description=benchmarks.scale.__doc__
    )
    parser.add_argument("--part", action="append", choices=_PARTS, help="by default all")
    parser.add_argument("--rows", type=positive, default=100_000, help="in the app's main table")
    parser.add_argument("--repeats", type=positive, help="by default 1 build, and 3 to 15 others")
    parser.add_argument("--port", type=int, help="for the app; by default a free one")
    add_results_option(parser, "scale")
    given = parser.parse_args()
    parts = given.part or _PARTS
    grown: dict[str, dict[str, Growth]] = {}
    for part, (stage, unit, usual, repeats) in _GROWING.items():
        if part in parts:
            grown.setdefault(unit, {}).update(growth(stage, usual, given.repeats or repeats))
    results: dict[str, object] = {"target_ratio": TIMES, **grown}
    panels = [_ratios(unit, jobs) for unit, jobs in grown.items()]
    if "rows" in parts:
        results["rows"] = listings = rows.listings(given.rows, given.repeats or 15, given.port)
        panels += [
            Panel(
                f"A page out of {given.rows:,} rows, for the {account}: ms",
                [Bar(query, ms["median"]) for query, ms in listing["page_ms"].items()],
            )
            for account, listing in listings.items()
        ]
    publish(given.results, results, "Ten times the usual", panels)


if __name__ == "__main__":
    main()
