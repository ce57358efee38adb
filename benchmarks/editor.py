"""How long the editor takes to open a file, and to search, in a project of many files."""

import argparse
import statistics

from playwright.sync_api import Page

from benchmarks.product import dashboard_page
from benchmarks.results import Panel, add_results_option, bars_of, publish
from benchmarks.seeding import finished_run, many_files, scratch_store

_TARGET_SECONDS = 0.5
# From the click until Ace has drawn the file's first line, on the browser's own clock.
_TIME_OPENING = """async (row, [frame, words]) => {
    const started = performance.now();
    row.click();
    const text = () => frame.contentDocument.querySelector(".ace_text-layer").textContent;
    while (!text().includes(words)) await new Promise(requestAnimationFrame);
    return (performance.now() - started) / 1000;
}"""


def _measure(page: Page, url: str, count: int) -> dict[str, float]:
    page.goto(f"{url}&tab=Files&file=part0/file0.py")
    page.frame_locator("iframe[title*=streamlit_ace]").get_by_text("value_0_0").wait_for()
    frame = page.locator("iframe[title*=streamlit_ace]").element_handle()
    seconds = [
        page.locator(f'.row[data-path="part0/file{number}.py"]').evaluate(
            _TIME_OPENING, [frame, f"value_{number}_0"]
        )
        for number in range(1, 21)
    ]
    started = page.evaluate("performance.now()")
    page.get_by_role("searchbox").fill(f"value_{count - 1}_150 ")
    page.locator(".row[data-line]").wait_for()
    return {
        "open, median": round(statistics.median(seconds), 3),
        "open, slowest": round(max(seconds), 3),
        "search": round((page.evaluate("performance.now()") - started) / 1000, 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    add_results_option(parser, "editor")
    arguments = parser.parse_args()
    count = max(arguments.files, 50)
    with scratch_store() as (_, database):
        shapes = {
            shape: finished_run(database, "many", many_files(count, per_folder))
            for shape, per_folder in (("folders_of_50", 50), ("one_folder", count))
        }
        with dashboard_page() as (page, url, _pid):
            figures = {
                shape: _measure(page, f"{url}/project?run={run.id}", count)
                for shape, run in shapes.items()
            }
    results = {"files": count, "seconds": figures, "target_to_open": _TARGET_SECONDS}
    longest = max(value for seconds in figures.values() for value in seconds.values())
    panels = [
        Panel(f"Seconds, in {shape.replace('_', ' ')}", bars_of(seconds), longest)
        for shape, seconds in figures.items()
    ]
    publish(arguments.results, results, f"The editor, with {count:,} files", panels)


if __name__ == "__main__":
    main()
