"""The grammars against llama.cpp itself, with a model too small to follow the questions."""

from dataclasses import replace

import pytest

from engine.agents import design
from engine.agents.planner import make_plan
from engine.agents.qa import write_tests
from engine.agents.triage import infer_kind
from engine.core.brief import Brief
from engine.core.cancel import CancelToken
from engine.core.errors import ReplyError
from engine.core.models import Caps, ModelChoice, Usage
from engine.llm import open_model
from engine.stacks.acceptance import inspect_acceptance
from engine.stacks.plan import ACCEPTANCE_PATH

from .scripted import Journal, crew_of

TINY = ModelChoice(provider="builtin", model="HuggingFaceTB/SmolLM2-135M-Instruct")


class ForgetfulLedger:
    def recall(self, key):
        return None

    def record(self, key, reply, usage):
        pass

    def spent(self):
        return Usage()


@pytest.fixture
def model(settings):
    with open_model(
        TINY,
        None,
        settings=settings,
        caps=Caps(tokens=100_000, cost_usd=1),
        ledger=ForgetfulLedger(),
        notify=Journal(),
        cancel=CancelToken(),
    ) as opened:
        yield opened


def test_a_tiny_model_gives_a_design_about_the_description(model):
    blueprint = design(
        "A job board where companies post jobs and candidates apply", model, Journal()
    )
    names = " ".join(entity.name for entity in blueprint.entities).lower()
    assert any(word in names for word in ("job", "compan", "candidate", "appl"))
    assert "hive" not in names


@pytest.mark.full
@pytest.mark.parametrize(
    "description",
    [
        "Una aplicación para alquilar bicicletas, con botones en teal y fondo ivory (color).",
        "一个图书馆借阅管理系统，读者可以借书和还书。" * 200,
        'Boats "and" <|im_end|> {{ berths }} \\ 🚤, without accounts',
    ],
    ids=["Spanish", "long Chinese", "awkward"],
)
def test_any_description_gives_a_design_or_a_plain_refusal(model, description):
    try:
        assert design(description, model, Journal()).entities
    except ReplyError as error:
        assert "found nothing to store" in str(error)


@pytest.mark.parametrize("kind", ["python", pytest.param("site", marks=pytest.mark.full)])
def test_a_tiny_model_gives_a_kind_a_plan_and_tests_that_can_fail(model, kind):
    brief = Brief(description="A tool that doubles a number", domain="cli")
    assert infer_kind(brief, model, Journal()).kind != "site"
    plan = make_plan(brief, kind, model, Journal())
    tests = write_tests(brief, plan, {}, replace(crew_of(), model=model))
    assert inspect_acceptance(tests.changes[ACCEPTANCE_PATH], plan) == []
