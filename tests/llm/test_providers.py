import contextlib

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from pydantic import SecretStr

from engine.core.errors import InputError
from engine.core.models import ModelChoice
from engine.llm import describe_providers, environment_key, resolve_choice
from engine.llm.providers import VENDORS, find_address
from engine.llm.spending import priced
from tests.llm.conftest import KEY, WIRES, ask
from tests.standins import StandIn

# Only ever parsed: nothing connects to it.
ELSEWHERE = "https://elsewhere.invalid"


def resolve(key=None, **choice):
    return resolve_choice(ModelChoice(**choice), SecretStr(key) if key else None)


@pytest.mark.parametrize(
    ("variables", "provider"),
    [
        ({}, "builtin"),
        ({"OPENAI_API_KEY": " "}, "builtin"),
        ({"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}, "openai"),
        ({"ANTHROPIC_API_KEY": KEY, "GEMINI_API_KEY": KEY}, "google"),
        ({"ANTHROPIC_API_KEY": KEY}, "anthropic"),
        ({"REPOWRIGHT_API_KEY": KEY}, "builtin"),
        ({"REPOWRIGHT_BASE_URL": ELSEWHERE}, "compatible"),
    ],
)
def test_the_environment_picks_the_provider(monkeypatch, variables, provider):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    resolved = resolve()
    assert resolved == ModelChoice(provider=provider, model=VENDORS[provider].model)
    assert resolve_choice(resolved, None) == resolved


def test_keys_are_read_from_dotenv_and_never_described(tmp_path):
    (tmp_path / ".env").write_text(f"GEMINI_API_KEY={KEY}\n")
    described = {info.id: info for info in describe_providers()}
    assert environment_key("google").get_secret_value() == KEY
    assert [id for id, info in described.items() if info.key_is_set] == ["google"]
    assert [id for id, info in described.items() if info.needs_base_url] == ["azure", "compatible"]
    assert KEY not in repr(described)


@pytest.mark.parametrize("provider", ["openai", "google", "anthropic"])
def test_each_default_model_has_a_price_so_that_the_cost_cap_holds(provider):
    address = find_address(provider, None, SecretStr(KEY))
    assert priced(address, VENDORS[provider].model, 1000, 1000).cost_usd > 0


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"provider": "openai"}, "set OPENAI_API_KEY"),
        ({"provider": "compatible"}, "needs a base URL"),
        ({"provider": "azure", "key": KEY}, "AZURE_OPENAI_ENDPOINT"),
        ({"provider": "azure", "key": KEY, "base_url": ELSEWHERE}, "deployment"),
        ({"provider": "openai", "key": "sk-hunter2\nX: y"}, "Copy it again"),
        ({"provider": "openai", "key": "sk-hunter2…"}, "Copy it again"),
        ({"provider": "openai", "key": KEY, "model": "a\nb"}, "one line"),
        ({"key": "hunter2"}, "no provider"),
        ({"base_url": "localhost:11434"}, "not a web address"),
        ({"base_url": "file:///models"}, "not a web address"),
        ({"base_url": "http://elsewhere.invalid:hunter2"}, "not a web address"),
        ({"base_url": "https://me:hunter2@elsewhere.invalid"}, "no user name"),
        ({"base_url": f"{ELSEWHERE}/v1?key=hunter2"}, "no user name"),
        ({"provider": "builtin", "base_url": ELSEWHERE}, "takes no base URL"),
        ({"model": "gpt-4o"}, "name its provider"),
        ({"model": "../../outside"}, "cannot run"),
        ({"model": "missing.gguf"}, "no readable GGUF"),
    ],
)
def test_a_bad_choice_is_refused_with_its_cause(choice, message):
    with pytest.raises(InputError, match=message) as raised:
        resolve(**choice)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("provider", "pasted", "kept"),
    [
        ("compatible", "/v1/chat/completions/", "/v1"),
        ("anthropic", "/v1", ""),
        ("google", "/gemini/v1beta", "/gemini"),
        ("azure", "/openai/v1/", ""),
    ],
)
def test_a_pasted_address_is_trimmed(provider, pasted, kept):
    resolved = resolve(KEY, provider=provider, model="unlisted", base_url=f" {ELSEWHERE}{pasted} ")
    assert (resolved.model, resolved.base_url) == ("unlisted", ELSEWHERE + kept)


@pytest.mark.parametrize("wire", ["openai-chat", "google", "anthropic", "azure", "compatible"])
def test_the_environments_key_goes_only_to_the_environments_address(run, wire, monkeypatch):
    provider, name = WIRES[wire]
    with StandIn("Hi") as operators, StandIn("Hi") as typed:
        monkeypatch.setenv(VENDORS[provider].key_variables[0], KEY)
        monkeypatch.setenv(VENDORS[provider].url_variables[0], operators.base_url(provider))
        with run.open(provider=provider, model=name) as model:
            ask(model)
        refused = pytest.raises(InputError, match="not sent to a base URL that was typed")
        with (
            contextlib.nullcontext() if provider == "compatible" else refused,
            run.open(provider=provider, model=name, base_url=typed.base_url(provider)) as model,
        ):
            ask(model)
    assert KEY in repr(operators.requests)
    assert len(typed.requests) == (provider == "compatible")
    assert KEY not in repr(typed.requests)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(), st.text())
@example("api.openai.com.elsewhere.invalid", "/v1")
@example("api.openai.com", "/v1/")
@example("api.openai.com", "\\@elsewhere.invalid/v1")
def test_no_typed_address_but_the_vendors_gets_the_key(monkeypatch, host, path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with contextlib.suppress(InputError):
        resolved = resolve(provider="openai", base_url=f"https://{host}{path}")
        assert resolved.base_url == VENDORS["openai"].url
