"""Loopback stand-ins for the model providers and the model hub.

with StandIn("first reply", Say("cut", ending="cut_off"), Fail(429)) as server:
    ...  # --provider compatible --base-url {server.base_url()}
    assert server.requests[0].body["model"] == "stand-in"
"""

from .providers import MODEL, Fail, Say, StandIn

__all__ = ["MODEL", "Fail", "Say", "StandIn"]
