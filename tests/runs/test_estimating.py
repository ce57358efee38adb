"""The estimate, against the builds that its figures came from."""

import json
from statistics import median
from types import SimpleNamespace

import pytest

from engine.agents.planner.draft import FORMS
from engine.agents.planner.mend import mended
from engine.agents.replies import read_json
from engine.core.brief import Brief
from engine.core.models import Caps, ModelChoice, Usage
from engine.core.settings import Settings
from engine.pipeline.estimating import AppSize, app_calls, estimate, project_calls, spread
from pages.parts.review_estimate import cost_words
from tests.apps import blueprint_of
from tests.driving import ROOT

# Requirements, fields, actions and rules, custom pages; then the tokens spent after the design.
# The replies were model-written, and tokens are estimated at four characters each.
APPS = [
    (10, 6, 3, 3, 43_886),
    (11, 22, 4, 2, 33_449),
    (11, 21, 5, 3, 30_382),
    (12, 18, 3, 5, 35_258),
    (11, 15, 8, 3, 33_383),
    (11, 28, 4, 4, 40_847),
    (11, 22, 4, 2, 29_312),
    (11, 8, 2, 1, 49_206),
    (11, 23, 6, 3, 39_178),
    (12, 44, 7, 5, 66_061),
]
# The whole run's tokens, less the 4,600 that the scraper's design took.
PROJECTS = {"scraper": 11_877, "crud-api": 6_302, "game-2048": 7_080}
SHOP = blueprint_of("shop")


def test_each_recorded_web_app_is_within_its_range():
    misses = []
    for *counts, tokens in APPS:
        size = AppSize(**dict(zip(AppSize.model_fields, counts, strict=False)))
        calls, repair = app_calls(size, tests=True)
        low, high = map(sum, spread(calls, repair, rounds=3))
        assert low <= tokens <= high < 3.2 * low
        misses.append(abs(sum(map(sum, calls)) / tokens - 1))
    print(f"median miss {median(misses):.0%}, worst {max(misses):.0%}")
    assert median(misses) < 0.15


@pytest.mark.parametrize(("name", "tokens"), PROJECTS.items())
def test_each_recorded_project_is_within_its_range(name, tokens):
    exchange = json.loads((ROOT / f"tests/fixtures/replies/agents/{name}.json").read_bytes())
    kind, brief = json.loads(exchange["triage"])["kind"], Brief(description=exchange["description"])
    plan, _ = mended(read_json(exchange["planner"], FORMS[kind]), brief, kind)
    low, high = map(sum, spread(*project_calls(plan, tests=True, small=False), rounds=0))
    assert low <= tokens <= high


def run_of(provider, model, url=None, tokens=300_000, cost_usd=5, **brief):
    return SimpleNamespace(
        choice=ModelChoice(provider=provider, model=model, base_url=url),
        brief=Brief(description="A shop", **brief),
        caps=Caps(tokens=tokens, cost_usd=cost_usd),
        usage=Usage(model=model, calls=2, input_tokens=3000, output_tokens=3000),
    )


def estimated(run, app=SHOP, revises=False):
    return estimate(run, app, revises, Settings())


def test_the_price_is_the_models_or_is_said_to_be_unknown_or_free():
    priced = run_of("openai", "gpt-4o")
    found = estimated(priced)
    # It charges $2.50 for a million tokens read, and $10 for a million written.
    assert all(2.5 < 1e6 * c / n < 10 for c, n in zip(found.cost_usd, found.tokens, strict=True))
    assert cost_words(priced, found)[0] == "${:.2f} to ${:.2f}".format(*found.cost_usd)
    own = run_of("compatible", "my-local-7b", "http://127.0.0.1:9/v1")
    assert cost_words(own, estimated(own))[0] == "Price unknown"
    builtin = run_of("builtin", "small")
    found = estimated(builtin, revises=True)
    assert (cost_words(builtin, found)[0], found.tokens, found.fit) == ("Free", (0, 0), "within")


def test_it_stands_against_both_caps_with_what_is_spent():
    found = estimated(run_of("openai", "gpt-4o"))
    low, high = (tokens + 6000 for tokens in found.tokens)
    fits = [estimated(run_of("openai", "gpt-4o", tokens=n)).fit for n in (low - 1, low, high)]
    assert fits == ["over", "near", "within"]
    assert estimated(run_of("openai", "gpt-4o", cost_usd=found.cost_usd[0] / 2)).fit == "over"


def test_it_follows_the_plan_and_the_options():
    run = run_of("openai", "gpt-4o")
    whole = estimated(run).tokens
    assert estimated(run, SHOP.model_copy(update={"pages": ()})).tokens < whole
    assert estimated(run_of("openai", "gpt-4o", test=False)).tokens < whole
    assert estimated(run_of("openai", "gpt-4o", repair_rounds=0)).tokens[1] < whole[1]
    assert estimated(run, revises=True).tokens > whole
