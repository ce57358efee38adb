"""The connection test and the model list, through the real clients."""

import pytest
from pydantic import SecretStr

from engine.core.errors import InputError, ModelError
from engine.core.models import ModelChoice
from engine.llm import models_on_offer, try_model
from tests.llm.conftest import KEY, WIRES, every_wire
from tests.standins import MODEL, Fail, Say, StandIn

SECRET = SecretStr(KEY)


def at(server, provider="compatible", model=MODEL):
    return ModelChoice(provider=provider, model=model, base_url=server.base_url(provider))


@every_wire
def test_one_small_call_shows_that_it_works_or_that_the_key_is_wrong(wire, settings):
    provider, model = WIRES[wire]
    with StandIn(Say("O", ending="cut_off"), Fail(401, {"error": {"message": KEY}})) as server:
        assert f"It works: {model}" in try_model(at(server, provider, model), SECRET, settings)
        with pytest.raises(ModelError, match="rejected the API key") as raised:
            try_model(at(server, provider, model), SECRET, settings)
    assert KEY not in str(raised.value)
    assert len(server.requests) == 2


def test_each_failure_says_what_to_do_and_none_is_retried(settings):
    failures = {
        "not found at .* Choose one of: other": Fail(404),
        "credit of this key is spent.* then try again": Fail(402),
        "limiting the rate of calls. Try again": Fail(429),
        "does not answer as a streaming chat API": Fail(405),
        "broke off its reply": Say("O", ending="dropped"),
    }
    with StandIn(*failures.values(), models=["other"]) as server:
        choice = at(server)
        for message in failures:
            with pytest.raises(ModelError, match=message):
                try_model(choice, None, settings)
        assert len(server.requests) == len(failures)
    with pytest.raises(ModelError, match="cannot be reached"):
        try_model(choice, None, settings)


def test_it_adapts_to_a_server_as_a_run_would(settings):
    with StandIn(Fail(400, {"error": {"message": "unknown field stream_options"}}), "OK") as server:
        assert MODEL in try_model(at(server, model=None), None, settings)


def test_a_long_list_comes_whole_and_without_models_that_write_no_text(settings):
    names = [f"chat-{number:02}" for number in range(60)]
    with StandIn("", models=["text-embedding-3", *reversed(names), "whisper-1"]) as server:
        for provider in ("openai", "google", "anthropic", "compatible"):
            assert models_on_offer(at(server, provider), SECRET, settings) == names
            assert KEY in str(server.listings[-1].headers)
        server.models = Fail(401)
        with pytest.raises(ModelError, match="wants an API key"):
            models_on_offer(at(server), None, settings)
        with pytest.raises(InputError, match="Azure portal"):
            models_on_offer(at(server, "azure"), SECRET, settings)


def test_the_environments_key_goes_to_no_typed_address(settings, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("REPOWRIGHT_API_KEY", KEY)
    with StandIn("OK") as server:
        for probe in (try_model, models_on_offer):
            with pytest.raises(InputError, match="not sent to a base URL that was typed"):
                probe(at(server, "openai"), None, settings)
            probe(at(server), None, settings)
    assert len(server.requests) == len(server.listings) == 1
    assert KEY not in str([*server.requests, *server.listings])


def test_testing_the_builtin_model_downloads_nothing(settings, tmp_path):
    empty = settings.model_copy(update={"cache": tmp_path / "cache"})
    with pytest.raises(ModelError, match="not on this computer yet"):
        try_model(ModelChoice(provider="builtin"), None, empty)
    assert not empty.cache.exists()


@pytest.mark.full
def test_the_builtin_model_is_tested_for_real(settings):
    from engine.core.cancel import CancelToken
    from engine.llm.builtin.weights import find_weights

    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    find_weights(model, settings.cache, lambda *_, **__: None, CancelToken())
    assert "It works" in try_model(ModelChoice(provider="builtin", model=model), None, settings)
