"""Models behind one seam. Importing this is cheap: a provider's client loads at its first call."""

from .calls import open_model
from .probing import models_on_offer, try_model
from .protocol import Message, Model, Profile, ToolCall, ToolSpec, Turn
from .providers import describe_providers, environment_key, fit_to_store, resolve_choice
from .wire import estimate_prompt, estimate_tokens

__all__ = [
    "Message",
    "Model",
    "Profile",
    "ToolCall",
    "ToolSpec",
    "Turn",
    "describe_providers",
    "environment_key",
    "estimate_prompt",
    "estimate_tokens",
    "fit_to_store",
    "models_on_offer",
    "open_model",
    "resolve_choice",
    "try_model",
]
