"""The providers, their defaults, and which key may go to which address."""

import re
from urllib.parse import urlsplit

from pydantic import SecretStr

from ..core.errors import InputError
from ..core.frozen import Frozen
from ..core.models import ModelChoice, Provider, ProviderInfo
from ..core.settings import environment
from .builtin import machine
from .builtin.names import checked_model, default_model, is_file
from .wire import Address


class Vendor(Frozen):
    label: str
    key_variables: tuple[str, ...] = ()
    url_variables: tuple[str, ...] = ()
    url: str | None = None
    model: str | None = None
    pasted_path: str = r"/chat/completions"
    """The end of an address that people paste, and that the client adds by itself."""


VENDORS: dict[Provider, Vendor] = {
    "openai": Vendor(
        label="OpenAI",
        key_variables=("OPENAI_API_KEY",),
        url_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
        url="https://api.openai.com/v1",
        model="gpt-6.2-sol",
    ),
    "google": Vendor(
        label="Google Gemini",
        key_variables=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        url_variables=("GOOGLE_GEMINI_BASE_URL",),
        url="https://generativelanguage.googleapis.com",
        model="gemini-flash-latest",
        pasted_path=r"/v1(beta)?",
    ),
    "anthropic": Vendor(
        label="Anthropic",
        key_variables=("ANTHROPIC_API_KEY",),
        url_variables=("ANTHROPIC_BASE_URL",),
        url="https://api.anthropic.com",
        model="claude-sonnet-5-5",
        pasted_path=r"/v1(/messages)?",
    ),
    "azure": Vendor(
        label="Azure OpenAI",
        key_variables=("AZURE_OPENAI_API_KEY",),
        url_variables=("AZURE_OPENAI_ENDPOINT",),
        pasted_path=r"/openai(/.*)?",
    ),
    "compatible": Vendor(
        label="OpenAI-compatible server",
        key_variables=("REPOWRIGHT_API_KEY",),
        url_variables=("REPOWRIGHT_BASE_URL",),
    ),
    "builtin": Vendor(label="Built-in model"),
}


def describe_providers() -> tuple[ProviderInfo, ...]:
    return tuple(
        ProviderInfo(
            id=provider,
            label=vendor.label,
            key_variable=next(iter(vendor.key_variables), None),
            key_is_set=environment_key(provider) is not None,
            default_model=default_model(machine.memory())
            if provider == "builtin"
            else vendor.model,
            needs_base_url=provider != "builtin"
            and not (vendor.url or _first_set(vendor.url_variables)),
        )
        for provider, vendor in VENDORS.items()
    )


def environment_key(provider: Provider) -> SecretStr | None:
    """The operator's key. Pass it as `key` only with an address that the operator gave."""
    found = _first_set(VENDORS[provider].key_variables)
    return SecretStr(found[1]) if found else None


def resolve_choice(choice: ModelChoice, key: SecretStr | None) -> ModelChoice:
    """The choice with its defaults filled in, or InputError. Uses no network.

    The model stays None where only the first call can tell: for the built-in default, and for
    the one model of a compatible server.
    """
    model = (choice.model or "").strip() or None
    url = (choice.base_url or "").strip() or None
    provider = choice.provider or infer_provider(model, url, checked_key(key, "The API key"))
    if provider == "builtin":
        if url:
            raise InputError(
                "The built-in model takes no base URL. Remove it, or choose the provider "
                "`compatible`."
            )
        return ModelChoice(provider=provider, model=model and checked_model(model))
    resolved = ModelChoice(
        provider=provider,
        model=checked_name(model) or VENDORS[provider].model,
        base_url=url and checked_url(url, provider, "The base URL"),
    )
    find_address(provider, resolved.base_url, key)
    if provider == "azure" and not model:
        raise InputError("Azure OpenAI needs the name of your deployment. Give it as the model.")
    return resolved


def fit_to_store(choice: ModelChoice) -> ModelChoice:
    """Without an address that would be refused, since a wrong one may hold a secret."""
    try:
        if choice.base_url:
            checked_url(choice.base_url, choice.provider or "compatible", "The base URL")
    except InputError:
        return choice.model_copy(update={"base_url": None})
    return choice


def find_address(provider: Provider, base_url: str | None, key: SecretStr | None) -> Address:
    """Where a hosted provider's calls go, and with which key.

    The environment's key goes only to the environment's address, or else to the vendor's own.
    Otherwise anyone who can type an address into the dashboard could collect it.
    """
    vendor = VENDORS[provider]
    configured = _first_set(vendor.url_variables)
    home = checked_url(configured[1], provider, configured[0]) if configured else vendor.url
    url = base_url or home
    if not url:
        raise InputError(
            f"The provider `{provider}` needs a base URL. "
            f"Give one, or set {vendor.url_variables[0]}."
        )
    key = checked_key(key, "The API key")
    if key is None and url == home and (found := _first_set(vendor.key_variables)):
        key = checked_key(SecretStr(found[1]), found[0])
    if key is None and provider != "compatible":
        variable = vendor.key_variables[0]
        if environment_key(provider):
            raise InputError(
                f"{variable} is not sent to a base URL that was typed in. "
                f"Enter a key for that address, or set {vendor.url_variables[0]} to it."
            )
        raise InputError(f"{vendor.label} needs an API key. Enter one, or set {variable}.")
    return Address(provider=provider, url=url, key=key)


def infer_provider(model: str | None, url: str | None, key: SecretStr | None) -> Provider:
    if url:
        return "compatible"
    if key:
        raise InputError("An API key was given with no provider. Choose the key's provider.")
    if model and is_file(model):
        return "builtin"
    variables = environment()
    for provider, vendor in VENDORS.items():
        # A compatible server may need no key, and is of no use without its address.
        names = vendor.url_variables if provider == "compatible" else vendor.key_variables
        if any(variables.get(name, "").strip() for name in names):
            return provider
    return "builtin"


def _first_set(names: tuple[str, ...]) -> tuple[str, str] | None:
    variables = environment()
    values = ((name, variables.get(name, "").strip()) for name in names)
    return next(((name, value) for name, value in values if value), None)


def checked_name(model: str | None) -> str | None:
    model = (model or "").strip()
    if len(model) > 200 or not model.isprintable():
        raise InputError("The model name must be one line of at most 200 characters. Correct it.")
    return model or None


def checked_key(key: SecretStr | None, name: str) -> SecretStr | None:
    text = key.get_secret_value().strip() if key else ""
    if not re.fullmatch(r"[!-~]*", text):
        raise InputError(f"{name} holds a space or a character that no key has. Copy it again.")
    return SecretStr(text) if text else None


def checked_url(url: str, provider: Provider, name: str) -> str:
    """The errors do not quote the address, since a wrong one may hold a secret."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        sound = parts.scheme in ("http", "https") and host and parts.port != 0
    except ValueError:
        sound = False
    if not sound or not url.isprintable() or " " in url:
        raise InputError(f"{name} is not a web address. Write it like http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"{name} must hold no user name, password, ? or # part. "
            "Remove it, and give any key as the API key."
        )
    path = re.sub(f"({VENDORS[provider].pasted_path})$", "", parts.path.rstrip("/"))
    return f"{parts.scheme}://{parts.netloc.lower()}{path.rstrip('/')}"
