"""One open model, called from many threads at once."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from engine.core.errors import Cancelled, Paused
from engine.core.models import Caps
from engine.llm import Message
from tests.llm.conftest import ask, converse, every_wire
from tests.standins import Call, Fail, Say, StandIn

THREADS = 12


def together(work, count=THREADS):
    with ThreadPoolExecutor(count) as pool:
        futures = [pool.submit(work, [Message(role="user", text=str(n))]) for n in range(count)]
    return [future.exception() or future.result() for future in futures]


def once_all_have_asked(reply, count=THREADS):
    """The server answers nobody until it has all the calls, so serial calls would fail."""
    barrier = threading.Barrier(count, timeout=60)

    def step(request):
        barrier.wait()
        return reply(request)

    return step


@every_wire
def test_calls_run_side_by_side_and_each_gets_its_own_reply(run, wire):
    echo = once_all_have_asked(lambda request: Say(calls=[Call("view", {"path": request.last})]))
    with run.against(wire, echo) as (model, server):
        turns = together(lambda messages: converse(model, messages))
    assert [turn.message.calls[0].arguments["path"] for turn in turns] == [
        str(n) for n in range(THREADS)
    ]
    assert server.peak == run.spent().calls == THREADS


@pytest.mark.full
def test_the_first_calls_of_a_process_may_come_at_once():
    code = (
        "from engine.core.settings import Settings\n"
        "from tests.llm.conftest import Run, ask\n"
        "from tests.llm.test_threads import together\n"
        "with Run(Settings(_env_file=None)).against('compatible', lambda r: r.last) as (m, _):\n"
        "    print(*together(lambda messages: ask(m, messages)))\n"
    )
    said = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert said.decode().split() == [str(n) for n in range(THREADS)]


def test_what_a_server_refuses_is_learnt_by_all_and_told_once(run):
    refuse = once_all_have_asked(lambda _: Fail(400, {"error": "it does not support tools"}))

    def picky(request):
        if request.tools:
            return refuse(request)
        return Fail(400, {"error": "stream_options?"}) if "stream_options" in request.body else "Hi"

    with StandIn(picky) as server, run.open(base_url=server.base_url()) as model:
        turns = together(lambda messages: converse(model, messages))
        before = len(server.requests)
        converse(model)
    assert [turn.message.text for turn in turns] == ["Hi"] * THREADS
    assert len(server.requests) == before + 1
    assert {request.model for request in server.requests} == {"stand-in"}
    assert len(run.notices) == 1


def test_one_question_from_two_threads_is_paid_for_once(run):
    with run.against("compatible", "First", "Second", latency=0.2) as (model, server):
        assert together(lambda _: ask(model), 2) == ["First", "First"]
    assert len(server.requests) == 1


# Each call may take 8,500 tokens, or 8.5 cents.
tight = pytest.mark.parametrize(
    "caps", [Caps(tokens=20_000, cost_usd=5), Caps(tokens=300_000, cost_usd=0.2)]
)


@tight
def test_a_call_waits_for_room_that_others_have_only_reserved(run, caps):
    run.caps = caps
    with run.against("openai-chat", once_all_have_asked(lambda _: "Hi", 2)) as (model, server):
        assert together(lambda messages: ask(model, messages), 6) == ["Hi"] * 6
    assert server.peak == 2


@tight
def test_calls_in_flight_cannot_pass_a_cap_together(run, caps):
    run.caps = caps
    with run.against("openai-chat", Say("Hi", usage=(5, 8500)), latency=0.1) as (model, _):
        outcomes = together(lambda messages: ask(model, messages))
    assert outcomes.count("Hi") == 2
    assert sum(isinstance(outcome, Paused) for outcome in outcomes) == THREADS - 2
    assert run.spent().tokens <= caps.tokens
    assert run.spent().cost_usd <= caps.cost_usd


def test_cancel_ends_the_calls_in_flight_and_those_that_wait(run):
    run.caps = Caps(tokens=20_000, cost_usd=5)
    stall = once_all_have_asked(lambda _: run.cancel.cancel() or Say("Hi", delay=3600), 2)
    with run.against("compatible", stall) as (model, server):
        outcomes = together(lambda messages: ask(model, messages))
    assert all(isinstance(outcome, Cancelled) for outcome in outcomes)
    assert len(server.requests) == 2
