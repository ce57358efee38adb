"""The grammars against llama.cpp itself, with a model too small to follow the questions."""

import pytest

from engine.agents import design
from engine.core.cancel import CancelToken
from engine.core.errors import ReplyError
from engine.core.models import Caps, ModelChoice, Usage
from engine.llm import open_model

from .scripted import Journal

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
