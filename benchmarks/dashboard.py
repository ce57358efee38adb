"""The dashboard's peak memory while it runs builds that a visitor watches and downloads."""

import argparse
import re
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.product import dashboard_page, scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish

_TARGET_MB = 500


def _megabytes(pid: int, figure: str) -> int:
    status = Path(f"/proc/{pid}/status").read_text(encoding="utf-8")
    return int(re.findall(rf"{figure}:\s+(\d+)", status)[0]) // 1024


def _build(page: Page, url: str, description: str, blueprint: Path | None) -> None:
    page.goto(url)
    page.get_by_label("Description").fill(description)
    if blueprint:
        page.get_by_text("More options").click()
        options = page.locator("details", has_text="More options")
        options.locator("input[type=file]").set_input_files(blueprint)
        page.get_by_text(blueprint.name, exact=True).wait_for()
    page.get_by_role("button", name="Build it").click()
    with page.expect_download():
        page.get_by_role("button", name="Download ZIP").click()
    page.get_by_role("tab", name="Files").click()
    page.frame_locator("iframe[title*=streamlit_ace]").locator(".ace_content").wait_for()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("description", help="built with the default model")
    parser.add_argument("--blueprint", type=Path, help="built after that, with no model")
    parser.add_argument("--rounds", type=int, default=5, help="how often the blueprint is built")
    add_results_option(parser, "dashboard")
    arguments = parser.parse_args()
    with scratch_home(), dashboard_page() as (page, url, pid):
        after_each = []
        blueprints = [arguments.blueprint] * arguments.rounds if arguments.blueprint else []
        for blueprint in [None, *blueprints]:
            _build(page, url, arguments.description, blueprint)
            after_each.append(_megabytes(pid, "VmRSS"))
        peak = _megabytes(pid, "VmHWM")
    results = {"peak_mb": peak, "after_each_mb": after_each, "target_mb": _TARGET_MB}
    builds = {f"after build {number}": used for number, used in enumerate(after_each, 1)}
    bars = bars_of(builds | {"peak": peak, "target": _TARGET_MB})
    publish(arguments.results, results, "The dashboard's memory", [Panel("MB", bars)])


if __name__ == "__main__":
    main()
