"""Where a web app's tokens go, role by role, with today's prompts and model-written replies.

Each file holds a description and each role's replies, as in tests/fixtures/replies/team/. The
tokens are estimates. Nothing is checked, so QA's look at the screenshots and any repair are left
out. A prefix is stable if the same role is sent exactly that for another of the apps.
"""

import argparse
import json
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.counting import prompt_tokens
from benchmarks.product import scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish
from engine import public
from engine.llm import estimate_tokens
from tests.apps import team_role_of
from tests.standins import MODEL, StandIn

TARGET = 25_000
_REPLIES = Path(__file__).parents[1] / "tests/fixtures/replies/team"
Call = tuple[str, dict[str, Any], str]
"""A role, its request and the reply."""


def replayed(path: Path) -> list[Call]:
    exchange, calls = json.loads(path.read_bytes()), list[Call]()

    def answer(request: Any) -> str:
        role = team_role_of(request)
        reply: str = exchange[role].pop(0)
        calls.append((role, request.body, reply))
        return reply

    with scratch_home() as home, StandIn(answer) as server:
        outcome = public.build(
            exchange["description"],
            kind="webapp",
            model=MODEL,
            base_url=server.base_url(),
            output=home,
        )
    if outcome.error:
        raise SystemExit(f"{path} did not replay: {outcome.error}")
    return calls


def _prefix(request: dict[str, Any]) -> str:
    return json.dumps({"tools": request.get("tools"), "messages": request["messages"][:1]})


def profile(apps: Sequence[Sequence[Call]]) -> dict[str, dict[str, int]]:
    """The mean tokens of each role in one app."""
    senders = Counter(prefix for calls in apps for prefix in {_prefix(c[1]) for c in calls})
    sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for role, request, reply in (call for calls in apps for call in calls):
        prefix = _prefix(request)
        sums[role]["read"] += prompt_tokens(request)
        sums[role]["stable"] += prompt_tokens(json.loads(prefix)) if senders[prefix] > 1 else 0
        sums[role]["written"] += estimate_tokens(reply)
    return {
        role: {name: round(total / len(apps)) for name, total in counts.items()}
        for role, counts in sums.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", default=sorted(_REPLIES.glob("*.json")))
    add_results_option(parser, "tokens")
    given = parser.parse_args()
    os.environ["REPOWRIGHT_SANDBOX"] = "none"
    apps = {path.stem: replayed(path) for path in given.files}
    totals = {
        name: sum(prompt_tokens(request) + estimate_tokens(reply) for _, request, reply in calls)
        for name, calls in apps.items()
    }
    roles = profile(list(apps.values()))
    median = statistics.median(totals.values())
    panels = [Panel("Tokens of an app", bars_of({**totals, "target": TARGET}))] + [
        Panel(title, bars_of({role: counts[name] for role, counts in roles.items()}))
        for name, title in (("read", "Read"), ("stable", "Of which stable"), ("written", "Written"))
    ]
    figures = {"apps": totals, "median": median, "target": TARGET, "roles": roles}
    publish(given.results, figures, "Tokens of a web app (estimates)", panels)


if __name__ == "__main__":
    main()
