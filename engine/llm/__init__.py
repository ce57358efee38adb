"""Models behind one seam. Importing this is cheap: a provider's client loads at its first call."""

from .calls import open_model
from .protocol import Message, Model, Profile, ToolCall, ToolSpec, Turn
from .providers import describe_providers, environment_key, resolve_choice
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
    "open_model",
    "resolve_choice",
]
