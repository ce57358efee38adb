"""Models behind one seam. Importing this is cheap: a provider's client loads at its first call."""

from .calls import open_model
from .protocol import Message, Model, Profile, ToolCall, ToolSpec, Turn
from .providers import describe_providers, environment_key, resolve_choice

__all__ = [
    "Message",
    "Model",
    "Profile",
    "ToolCall",
    "ToolSpec",
    "Turn",
    "describe_providers",
    "environment_key",
    "open_model",
    "resolve_choice",
]
