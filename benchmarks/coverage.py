"""Has a strong model label how many items of the briefs' `data` lists the blueprints can store.

It reads the results that `benchmarks.briefs` wrote. A brief with no blueprint covers nothing.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from engine import llm
from engine.core.cancel import CancelToken
from engine.core.models import Caps, ModelChoice, Usage
from engine.core.settings import load_settings

_BATCH = 12
_INSTRUCTIONS = """\
Below are database designs, each with numbered items: kinds of data that the app must store.
An item is covered if a table of that design, or its user accounts, is clearly meant for that kind
of data and has fields for its gist. Other wording and missing details are fine. A table that is
only loosely related, or that has the name and none of the substance, does not cover it.
Reply with the numbers of the covered items."""


class Labels(BaseModel):
    covered: list[int]


class _Forgetful:
    """A ledger that replays nothing."""

    total = Usage()

    def recall(self, key: str) -> None:
        return None

    def record(self, key: str, reply: str | None, usage: Usage) -> None:
        self.total += usage

    def spent(self) -> Usage:
        return self.total


def _tables(blueprint: dict[str, Any]) -> list[str]:
    lines = ["User accounts: name, email, password; every row has its creator"] * blueprint[
        "sign_in"
    ]
    for entity in blueprint["entities"]:
        fields = (f"{f['name']} ({f.get('target') or f['type']})" for f in entity["fields"])
        lines.append(f"{entity['name']}: {', '.join(fields)}, created at")
    return lines


def _covered(model: llm.Model, results: list[dict[str, Any]]) -> int:
    lines, count = [_INSTRUCTIONS], 0
    for result in results:
        lines += ["", "Design:", *_tables(result["blueprint"]), "Items:"]
        for item in result["brief"].get("data", []):
            count += 1
            lines.append(f"{count}. {item}")
    question = [llm.Message(role="user", text="\n".join(lines))]
    reply = model.ask(question, purpose="Labelling", max_tokens=2000, schema=Labels)
    return len(set(Labels.model_validate_json(reply).covered) & set(range(1, count + 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    for option in ("--provider", "--model", "--base-url"):
        parser.add_argument(option, help="of the labelling model")
    arguments = vars(parser.parse_args())
    results = json.loads(arguments.pop("results").read_bytes())
    items = sum(len(result["brief"].get("data", [])) for result in results)
    if not items:
        parser.error("None of these briefs has a `data` list.")
    designed = [result for result in results if result["blueprint"]]
    choice, settings = ModelChoice(**arguments), load_settings()
    with llm.open_model(
        choice,
        llm.environment_key(choice.provider or "compatible"),
        settings=settings,
        caps=Caps(tokens=settings.max_tokens, cost_usd=settings.max_cost_usd),
        ledger=_Forgetful(),
        notify=lambda kind, text, /, **_: print(text, file=sys.stderr),
        cancel=CancelToken(),
    ) as model:
        batches = (designed[start : start + _BATCH] for start in range(0, len(designed), _BATCH))
        covered = sum(_covered(model, batch) for batch in batches)
    print(json.dumps({"items": items, "covered": covered, "share": round(covered / items, 3)}))


if __name__ == "__main__":
    main()
