"""Calls that go wrong, through each provider's real client."""

import traceback
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from engine.core.errors import ModelError, Paused, ReplyError
from engine.llm.faults import explain, wait_hint
from engine.llm.wire import Address, Fault
from tests.llm.conftest import KEY, WIRES, ask, every_wire, output_limit
from tests.standins import Fail, Say, StandIn
from tests.standins.loopback import dead_origin


class Plan(BaseModel):
    files: list[str]


either_form = pytest.mark.parametrize("schema", [None, Plan], ids=["text", "json"])
PLAN = '{"files": ["a.py", "b.py"]}'


def error(status, message, headers=None, **fields):
    return Fail(status, {"error": {"message": message, **fields}}, headers or {})


def gemini_quota(quota, delay):
    return error(
        429,
        "You exceeded your current quota, please check your plan and billing details.",
        details=[{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}],
    )


@every_wire
@either_form
def test_a_cut_off_reply_is_asked_for_once_more_with_more_room(run, wire, schema):
    run.caps = run.caps.model_copy(update={"cost_usd": 50})
    cut = Say('{"files": ["a.py", "b', ending="cut_off")
    with run.against(wire, cut, PLAN, cut) as (model, server):
        assert ask(model, schema=schema) == PLAN
        with pytest.raises(ReplyError, match="cut off"):
            ask(model, schema=schema, attempt=1)
    first, second, _, _ = map(output_limit, server.requests)
    assert second == 2 * first
    assert [reply for _, reply, _ in run.calls] == [None, PLAN, None, None]
    assert run.spent().output_tokens == 80


def test_gemini_reaching_the_limit_with_no_text_is_a_cut_off(run):
    with (
        run.against("google", Say("", ending="cut_off")) as (model, _),
        pytest.raises(ReplyError, match="cut off"),
    ):
        ask(model)


@every_wire
@either_form
def test_an_empty_reply_is_retried_a_few_times(run, wire, schema):
    with (
        run.against(wire, "", " \n", "<think>Only thoughts") as (model, server),
        pytest.raises(ReplyError, match="empty"),
    ):
        ask(model, schema=schema)
    assert len(server.requests) == len(run.calls) == 3


@every_wire
@either_form
@pytest.mark.parametrize("ending", ["refused", "filtered"])
def test_a_refusal_is_not_a_reply(run, wire, ending, schema):
    with (
        run.against(wire, Say("I cannot help.", ending=ending)) as (model, server),
        pytest.raises(ReplyError, match="refused"),
    ):
        ask(model, schema=schema)
    assert len(server.requests) == 1


@every_wire
@either_form
@pytest.mark.parametrize("ending", ["dropped", "error"])
def test_a_stream_that_breaks_off_is_counted_and_retried(run, wire, ending, schema):
    with run.against(wire, Say('{"files": []}', ending=ending), PLAN) as (model, _):
        assert ask(model, schema=schema) == PLAN
    assert [reply for _, reply, _ in run.calls] == [None, PLAN]
    assert "broke off" in run.notices[0]


@every_wire
def test_a_rate_limit_is_waited_out_in_view(run, wire):
    limited = error(429, "Slow down", {"Retry-After": "17"})
    with run.against(wire, limited, limited, "Hi") as (model, server):
        assert ask(model) == "Hi"
    assert run.cancel.waits == [17, 17]
    assert ["again in 17 s" in notice for notice in run.notices] == [True, True]
    assert (len(server.requests), run.spent().calls) == (3, 1)


def test_geminis_wait_hint_is_read_from_the_body(run):
    limited = gemini_quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", "30s")
    with run.against("google", limited, "Hi") as (model, _):
        assert ask(model) == "Hi"
    assert run.cancel.waits == [30]


@every_wire
def test_retries_back_off_and_run_out(run, wire):
    with (
        run.against(wire, error(503, "Overloaded")) as (model, server),
        pytest.raises(ModelError, match=r"503 \(Overloaded\), still after 4 retries"),
    ):
        ask(model)
    assert len(server.requests) == 5
    assert [int(wait / 2**n) for n, wait in enumerate(run.cancel.waits)] == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("wire", "failure", "calls"),
    [
        ("openai-chat", error(429, "You exceeded your quota", code="insufficient_quota"), 1),
        ("google", gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "9s"), 1),
        ("anthropic", error(400, "Your credit balance is too low to access the API."), 1),
        ("compatible", error(402, "Insufficient credits"), 1),
        ("azure", error(429, "Slow down", {"Retry-After": "86400"}), 1),
        ("azure", error(429, "Slow down"), 5),
    ],
)
def test_a_spent_quota_pauses(run, wire, failure, calls):
    with run.against(wire, failure) as (model, server), pytest.raises(Paused, match=r"[Rr]esume"):
        ask(model)
    assert len(server.requests) == calls


@every_wire
@pytest.mark.parametrize(
    ("failure", "sentence"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "rejected the API key. Enter"),
        (error(400, "API key not valid. Please pass a valid API key."), "rejected the API key"),
        (error(403, f"The key {KEY} may not use this model"), r"denied access \(The key \*\*\*"),
        (error(400, f"Odd header: {KEY}"), r"could not take the request \(Odd header"),
        (error(400, "prompt is too long: 250000 tokens"), "too long for"),
        (Fail(200, "<html>Welcome</html>"), "does not answer as a streaming chat API"),
    ],
    ids=["401", "gemini-key", "403", "400", "too-long", "web-page"],
)
def test_a_lasting_fault_fails_at_once_without_the_key(run, wire, failure, sentence, caplog):
    caplog.set_level("DEBUG")
    with (
        run.against(wire, failure) as (model, server),
        pytest.raises(ModelError, match=sentence) as raised,
    ):
        ask(model)
    assert len(server.requests) == 1
    shown = "".join(traceback.format_exception(raised.value)) + repr(run.events) + caplog.text
    assert KEY not in shown


@every_wire
def test_a_wrong_model_name_is_answered_with_the_right_ones(run, wire):
    with (
        run.against(wire, Fail(404, ""), models=("alpha", "beta")) as (model, server),
        pytest.raises(ModelError) as raised,
    ):
        ask(model)
    advice = ["no deployment"] if wire == "azure" else ["alpha", "beta"]
    assert all(part in str(raised.value) for part in (server.origin, WIRES[wire][1], *advice))


def test_an_address_without_its_path_gets_a_hint(run):
    with (
        StandIn("Hi") as server,
        run.open(model="m", base_url=server.origin) as model,
        pytest.raises(ModelError, match="usually ends in /v1"),
    ):
        ask(model)


@every_wire
def test_down_and_slow_are_told_apart(run, wire):
    provider, name = WIRES[wire]
    with (
        dead_origin() as origin,
        run.open(KEY, provider=provider, model=name, base_url=origin) as model,
        pytest.raises(ModelError, match=f"{origin} cannot be reached"),
    ):
        ask(model)
    run.settings = run.settings.model_copy(update={"model_timeout": 0.5})
    with (
        run.against(wire, Say("Hi", delay=3600)) as (model, _),
        pytest.raises(ModelError, match=r"silent for 0\.5 seconds.*REPOWRIGHT_MODEL_TIMEOUT"),
    ):
        ask(model)
    assert run.cancel.waits == []


@every_wire
def test_a_redirect_is_not_followed(run, wire):
    def redirect(request):
        return Fail(307, "", {"Location": elsewhere.origin + request.path})

    with (
        StandIn("Hi") as elsewhere,
        run.against(wire, redirect) as (model, _),
        pytest.raises(ModelError, match="Check the base URL"),
    ):
        ask(model)
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("wire", "parameter"),
    [
        ("compatible", "max_tokens"),
        ("azure", "max_completion_tokens"),
        ("compatible", "stream_options"),
    ],
)
def test_a_rejected_parameter_is_changed_and_remembered(run, wire, parameter):
    def picky(request):
        rejected = parameter in request.body
        return error(400, f"Unsupported parameter: '{parameter}'") if rejected else "Hi"

    with run.against(wire, picky, key="t") as (model, server):
        assert ask(model) == ask(model, attempt=1) == "Hi"
    assert len(server.requests) == 3
    assert output_limit(server.requests[0]) == output_limit(server.requests[2])


def test_an_output_limit_that_the_server_finds_too_large_is_lowered(run):
    def small(request):
        return error(400, "max_tokens is too large") if output_limit(request) > 4096 else "Hi"

    with run.against("compatible", small) as (model, server):
        assert ask(model) == "Hi"
        server.script = [error(400, "max_tokens is too large")]
        with pytest.raises(ModelError, match="max_tokens is too large"):
            ask(model, attempt=1)


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, "", 1.5),
        ({"retry-after": "soon"}, "Please retry in 29.5s.", 29.5),
        ({}, "Please try again in 1m3s.", 63),
        ({}, "Please try again in 250ms.", 0.25),
        ({}, "Please retry after 6 seconds.", 6),
        ({"retry-after": "-1"}, "Try again in a while", None),
    ],
)
def test_wait_hints(headers, body, seconds):
    assert wait_hint(Fault(kind="rejected", status=429, headers=headers, detail=body)) == seconds


def test_a_wait_hint_may_be_a_date():
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    hint = wait_hint(Fault(kind="rejected", status=429, headers={"retry-after": date}))
    assert hint == pytest.approx(3600, abs=60)


@given(st.integers(300, 599), st.text(), st.text())
def test_any_error_response_reads_as_one_short_line(status, body, header):
    fault = Fault(kind="rejected", status=status, detail=body, headers={"retry-after": header})
    address = Address(provider="compatible", url="http://server.invalid/v1", key=None)
    sentence = explain(fault, address, "m", 1, list)
    assert len(sentence.splitlines()) == 1
    assert len(sentence) < 400
    assert (wait_hint(fault) or 0) >= 0
