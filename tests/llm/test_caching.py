import json

import pytest

from engine.llm.spending import usage_of
from engine.llm.wire import Address, Reply, Request
from tests.llm.conftest import QUESTION, WIRES, answered, ask, converse
from tests.standins import Say

MARK = {"type": "ephemeral"}


def test_anthropic_is_asked_to_keep_the_instructions_and_then_the_conversation(run):
    with run.against("anthropic", Say(calls=[("view", {"path": "a.py"})]), "Done") as (m, server):
        converse(m, answered(QUESTION, converse(m), "print(1)"))
    first, second = (request.body for request in server.requests)
    assert first["system"] == [{"type": "text", "text": "Be brief.", "cache_control": MARK}]
    assert "cache_control" not in json.dumps(first["messages"])
    assert (second["system"], second["tools"]) == (first["system"], first["tools"])
    assert second["messages"][0] == first["messages"][0]
    assert second["messages"][-1]["content"][-1]["cache_control"] == MARK


@pytest.mark.parametrize("wire", sorted(set(WIRES) - {"anthropic"}))
def test_servers_that_cache_by_themselves_get_no_mark(run, wire):
    with run.against(wire, "Hello") as (model, server):
        ask(model)
    assert "cache_control" not in json.dumps(server.requests[0].body)


def test_what_is_read_from_the_cache_costs_a_tenth_and_what_is_stored_a_quarter_more(run):
    for read, cache in ((10_000, (0, 0)), (0, (10_000, 0)), (0, (0, 10_000))):
        with run.against("anthropic", Say("Hello", usage=(read, 1), cache=cache)) as (model, _):
            ask(model, attempt=len(run.calls))
    assert [usage.input_tokens for _, _, usage in run.calls] == [10_000] * 3
    plain, hit, stored = (usage.cost_usd for _, _, usage in run.calls)
    assert (hit / plain, stored / plain) == pytest.approx((0.1, 1.25), abs=0.001)


def test_a_prompt_that_was_never_counted_is_priced_as_stored():
    address = Address(provider="anthropic", url="http://unused.invalid", key=None)
    request = Request(model="claude-sonnet-5-5", messages=QUESTION, max_tokens=10)
    guessed = usage_of(address, request, 0)
    counted = Reply(text="", ending="whole", input_tokens=guessed.input_tokens)
    assert guessed.cost_usd / usage_of(address, request, 0, counted).cost_usd == pytest.approx(1.25)
