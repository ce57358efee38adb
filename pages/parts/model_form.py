"""The model settings. A typed key stays in this visitor's session."""

from dataclasses import replace

import streamlit as st
from pydantic import SecretStr

from engine.core.errors import InputError
from engine.core.models import Caps, ModelChoice, ProviderInfo
from engine.runs import Request, describe_providers, resolve_choice

_SMALL_MODEL = (
    "The built-in model is small and runs on this computer: free and private, but it manages "
    "only simple apps and very short programs. **A hosted model builds far more.** Choose one "
    "under Model settings."
)


def model_settings(caps: Caps) -> Request:
    """Draws the form. The request that it returns holds only what concerns the model."""
    providers = {provider.id: provider for provider in describe_providers()}
    try:
        default = resolve_choice(ModelChoice(), None).provider or "builtin"
    except InputError:
        default = "builtin"
    with st.expander("Model settings", icon=":material/tune:"):
        chosen = st.selectbox(
            "Provider",
            providers,
            index=list(providers).index(default),
            format_func=lambda provider: providers[provider].label,
            key="provider",
            persist_state="session",
        )
        provider = providers[chosen]
        # Each provider has fields of its own, so that one's key is never sent to another.
        model = st.text_input(
            "Deployment" if chosen == "azure" else "Model",
            placeholder="Chosen for this computer"
            if chosen == "builtin"
            else provider.default_model,
            help="A Hugging Face name or a GGUF file."
            if chosen == "builtin"
            else "Any name works.",
            key=f"model-{chosen}",
            persist_state="session",
        )
        base_url = None
        if chosen in ("compatible", "azure"):
            example = "http://localhost:11434/v1" if chosen == "compatible" else "Your endpoint"
            base_url = st.text_input(
                "Base URL",
                placeholder=example if provider.needs_base_url else "Taken from the environment",
                key=f"url-{chosen}",
                persist_state="session",
            )
        request = key_and_caps(provider, caps, "new", key_field="new")
    if chosen == "builtin":
        st.info(_SMALL_MODEL, icon=":material/info:")
    choice = ModelChoice(provider=chosen, model=model or None, base_url=base_url or None)
    return replace(request, choice=choice)


def key_and_caps(provider: ProviderInfo, caps: Caps, form: str, key_field: str) -> Request:
    """Forms with the same `key_field` share the key that was typed."""
    key = None
    if provider.key_variable:
        key = st.text_input(
            "API key",
            type="password",
            autocomplete="off",
            placeholder=f"Taken from {provider.key_variable}" if provider.key_is_set else None,
            help="Used for your runs only. It is stored encrypted while one is going, then erased.",
            key=f"key-{provider.id}-{key_field}",
            persist_state="session",
        )
    left, right = st.columns(2)
    tokens = left.number_input(
        "Token cap",
        min_value=1,
        value=caps.tokens,
        step=10_000,
        help="The run pauses before a call that could pass this.",
        key=f"tokens-{form}",
        persist_state="session",
    )
    cost = right.number_input(
        "Cost cap, in US dollars",
        min_value=min(0.01, caps.cost_usd),
        value=caps.cost_usd,
        step=1.0,
        key=f"cost-{form}",
        persist_state="session",
    )
    return Request(key=SecretStr(key) if key else None, max_tokens=tokens, max_cost_usd=cost)
