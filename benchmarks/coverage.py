"""Has a strong model label how many items of the briefs' `data` lists the blueprints can store.

It reads the results that `benchmarks.briefs` wrote. A brief with no blueprint covers nothing.
"""

import argparse
import sys
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from benchmarks.briefs import read_results
from benchmarks.results import Bar, Panel, add_results_option, publish
from engine import llm
from engine.core.cancel import CancelToken
from engine.core.errors import InputError, RepowrightError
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


def _items(build: dict[str, Any]) -> list[str]:
    return list(build["brief"].get("data", []))


def _missing(model: llm.Model, builds: list[dict[str, Any]]) -> list[list[str]]:
    """For each build, the items that its blueprint cannot store."""
    lines, numbered, numbers = [_INSTRUCTIONS], [], count(1)
    for build in builds:
        numbered.append([(next(numbers), item) for item in _items(build)])
        lines += ["", "Design:", *_tables(build["blueprint"]), "Items:"]
        lines += [f"{number}. {item}" for number, item in numbered[-1]]
    question = [llm.Message(role="user", text="\n".join(lines))]
    reply = model.ask(question, purpose="Labelling", max_tokens=2000, schema=Labels)
    covered = set(Labels.model_validate_json(reply).covered)
    return [[item for number, item in items if number not in covered] for items in numbered]


def labelled(model: llm.Model, builds: list[dict[str, Any]]) -> list[dict[str, Any]]:
    listing = {number: build for number, build in enumerate(builds, 1) if _items(build)}
    missing = {number: _items(build) for number, build in listing.items()}
    designed = [number for number, build in listing.items() if build["blueprint"]]
    for start in range(0, len(designed), _BATCH):
        batch = designed[start : start + _BATCH]
        missing.update(zip(batch, _missing(model, [listing[n] for n in batch]), strict=True))
    return [
        {"number": number, "items": len(_items(build)), "missing": missing[number]}
        for number, build in listing.items()
    ]


def _bar(label: str, covered: int, items: int) -> Bar:
    return Bar(label, covered / items, f"{covered} of {items}, or {covered / items:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", type=Path, help="the results of benchmarks.briefs")
    add_results_option(parser, "coverage")
    for option in ("--provider", "--model", "--base-url"):
        parser.add_argument(option, help="of the labelling model")
    given = parser.parse_args()
    try:
        builds = read_results(given.builds)["builds"]
    except (InputError, OSError) as error:
        parser.error(str(error))
    if given.results.resolve() == given.builds.resolve():
        parser.error("--results would overwrite the builds. Name another file.")
    if not any(map(_items, builds)):
        parser.error("None of these briefs has a `data` list.")
    if any(build["kind"] != "webapp" for build in builds if build["blueprint"] and _items(build)):
        parser.error("Only web apps have tables. Build these briefs with --kind webapp.")
    try:
        choice = ModelChoice(provider=given.provider, model=given.model, base_url=given.base_url)
        settings = load_settings()
        with llm.open_model(
            choice,
            llm.environment_key(choice.provider or "compatible"),
            settings=settings,
            caps=Caps(tokens=settings.max_tokens, cost_usd=settings.max_cost_usd),
            ledger=_Forgetful(),
            notify=lambda kind, text, /, **_: print(text, file=sys.stderr),
            cancel=CancelToken(),
        ) as model:
            briefs, labeller = labelled(model, builds), model.name
    except (RepowrightError, ValidationError) as error:
        raise SystemExit(f"The labelling failed: {error}") from None
    items = sum(brief["items"] for brief in briefs)
    covered = items - sum(len(brief["missing"]) for brief in briefs)
    figures = {"items": items, "covered": covered, "share": round(covered / items, 3)}
    bars = [_bar(str(b["number"]), b["items"] - len(b["missing"]), b["items"]) for b in briefs]
    publish(
        given.results,
        {**figures, "labelled_by": labeller, "briefs": briefs},
        "Kinds of data that the designs can store (model-labelled)",
        [Panel("In all", [_bar("all", covered, items)], 1), Panel("Each description", bars, 1)],
    )


if __name__ == "__main__":
    main()
