"""Loopback stand-ins for the model providers and the model hub.

with StandIn("first reply", Say("cut", ending="cut_off"), Fail(429)) as server:
    ...  # --provider compatible --base-url {server.base_url()}
    assert server.requests[0].body["model"] == "stand-in"

Say("Looking.", calls=[Call("view", {"path": "a.py"})]) calls a tool.
StandIn(lambda request: reply_to(request.last), latency=1) serves parallel calls in any order.
"""

from .providers import MODEL, Call, Fail, Say, StandIn

__all__ = ["MODEL", "Call", "Fail", "Say", "StandIn"]
