"""An agent's turns, through each provider's real client."""

import json

import pytest

from engine.core.errors import ModelError, Paused, ReplyError
from engine.core.models import Caps
from engine.llm import Message, ToolCall, Turn, estimate_prompt
from tests.llm.conftest import QUESTION, TOOLS, answered, ask, converse, every_wire, output_limit
from tests.standins import Call, Fail, Say

CODE = 'print("<a> & \\n")\n    # 世界\n'
VIEW = Call("view", {"path": "a.py", "lines": [1, 9]})
WRITE = Call("write", {"path": "b.py", "text": CODE})
SIGNATURE = "c2lnbmF0dXJl"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def made(turn):
    assert [call.problem for call in turn.message.calls if call.problem] == []
    return [Call(call.name, call.arguments) for call in turn.message.calls]


@every_wire
def test_calls_are_made_answered_and_recalled(run, wire):
    script = Say("Looking.", calls=[VIEW, WRITE]), Say(calls=[Call("finish", "{}")]), "Done."
    with run.against(wire, *script) as (model, server):
        for _ in range(2):
            first = converse(model)
            history = answered(QUESTION, first, "x = 1", "")
            second = converse(model, history)
            last = converse(model, answered(history, second, "Finished."))
            assert (first.message.text, made(first)) == ("Looking.", [VIEW, WRITE])
            assert (second.message.text, made(second)) == ("", [Call("finish", {})])
            assert last == Turn(message=Message(role="assistant", text="Done."))
    assert len(server.requests) == run.spent().calls == 3
    request = server.requests[-1]
    assert request.tools == ["view", "write", "finish"]
    assert "First and last." in json.dumps(request.body["tools"])
    assert ("x = 1" in request.text, request.last) == (True, "Finished.")
    assert "b.py" in json.dumps(request.body)
    assert "<function" not in request.text
    assert run.notices == []


@pytest.mark.parametrize("wire", ["google", "openai-responses", "anthropic"])
def test_signed_reasoning_goes_back_to_its_maker_alone(run, wire):
    with run.against(wire, Say("So.", calls=[WRITE], signature=SIGNATURE), "Ok") as (model, server):
        stored = converse(model).model_dump_json()
        turn = Turn.model_validate_json(stored)
        converse(model, answered(QUESTION, turn, "Written."))
        (call,) = turn.message.calls
        brief = call.model_copy(update={"arguments": {"path": "short.py"}})
        shortened = Turn(message=turn.message.model_copy(update={"calls": (brief,)}))
        converse(model, answered(QUESTION, shortened, "Written."))
    assert turn.message.text == "So."
    _, whole, short = (json.dumps(request.body) for request in server.requests)
    assert whole.count(SIGNATURE) == whole.count("b.py") == whole.count("So.") == 1
    assert (short.count(SIGNATURE), short.count("short.py"), "b.py" in short) == (1, 1, False)
    with run.against("azure", "Ok") as (other, server):
        converse(other, answered(QUESTION, turn, "Written."))
    assert SIGNATURE not in json.dumps(server.requests[0].body)


@every_wire
def test_an_image_is_shown_until_the_server_refuses_it(run, wire):
    def blind(request):
        refusal = Fail(400, {"error": {"message": "This model does not support image input."}})
        return refusal if "iVBORw0KGgo" in json.dumps(request.body) else "Dark."

    with run.against(wire, Say(calls=[VIEW, VIEW]), "A dot.", blind) as (model, server):
        history = answered(QUESTION, converse(model), "A screenshot.", "Second.")
        history[-2] = history[-2].model_copy(update={"image": PNG})
        texts = [converse(model, history, attempt=n).message.text for n in range(3)]
    assert texts == ["A dot.", "Dark.", "Dark."]
    bodies = [json.dumps(request.body) for request in server.requests[1:]]
    assert ["iVBORw0KGgo" in body for body in bodies] == [True, True, False, False]
    assert bodies[0].index("Second.") < bodies[0].index("iVBORw0KGgo")
    assert "A screenshot." in server.requests[-1].text
    assert len(run.notices) == 1


@pytest.mark.parametrize("wire", ["openai-chat", "openai-responses", "anthropic"])
def test_faulty_arguments_are_mended_or_reported(run, wire):
    calls = [
        Call("view", "{'path': 'a.py', lines: [1, 9],}"),
        # On the Responses API, LangChain fails on JSON that is no object, and the call is retried.
        VIEW
        if wire == "openai-responses"
        else Call("view", json.dumps(json.dumps(VIEW.arguments))),
        Call("view", '{"path": "a.py", "lines": "[1, 9]"}'),
        Call("write", '{"path": "b.py", "text": "half a fi'),
        Call("write", "b.py"),
    ]
    with run.against(wire, Say(calls=calls), "Ok") as (model, _):
        turn = converse(model)
        assert converse(model, answered(QUESTION, turn, *"12345")).message.text == "Ok"
    assert [call.arguments for call in turn.message.calls] == [VIEW.arguments] * 3 + [{}, {}]
    assert ["JSON" in call.problem for call in turn.message.calls] == [False] * 3 + [True] * 2


@every_wire
def test_a_cut_off_turn_is_returned_and_recalled_without_its_calls(run, wire):
    script = Say("Half a", ending="cut_off"), Say(calls=[WRITE], ending="cut_off"), "Ok"
    with run.against(wire, *script) as (model, server):
        turns = [converse(model, attempt=attempt) for attempt in (0, 0, 1, 1)]
        converse(model, [*QUESTION, turns[-1].message, Message(role="user", text="Do less.")])
    assert [turn.message.text for turn in turns] == ["Half a", "Half a", "", ""]
    assert all(turn.cut_off and not turn.message.calls for turn in turns)
    assert len(server.requests) == 3
    assert all(server.requests[-1].texts)


@every_wire
def test_a_turn_that_ends_in_its_reasoning_gets_more_room_once(run, wire):
    run.caps = Caps(tokens=300_000, cost_usd=50)
    silent = Say("<think>Hm", ending="cut_off")
    with run.against(wire, silent, Say(calls=[VIEW]), silent) as (model, server):
        assert made(converse(model)) == [VIEW]
        with pytest.raises(ReplyError, match="cut off"):
            converse(model, attempt=1)
    first, second, _, _ = map(output_limit, server.requests)
    assert second == 2 * first


@every_wire
def test_calls_in_a_stream_that_breaks_off_are_not_made(run, wire):
    with run.against(wire, Say(calls=[WRITE], ending="dropped"), Say(calls=[VIEW])) as (model, _):
        assert made(converse(model)) == [VIEW]
    assert run.calls[0][2].output_tokens > 0


def test_ids_are_made_distinct(run):
    calls = [VIEW._replace(id="call_0", index=0), WRITE._replace(id="call_1", index=0)]
    with run.against("compatible", Say(calls=[*calls, VIEW._replace(id="", index=None)])) as (
        model,
        _,
    ):
        first = converse(model)
        second = converse(model, answered(QUESTION, first, *"123"))
    assert made(first) == made(second) == [VIEW, WRITE, VIEW]
    assert len({call.id for call in first.message.calls + second.message.calls} - {""}) == 6


SPOKEN = f"""I will write it.
<function=write>
<parameter=path>b.py</parameter>
<parameter=text>
{CODE}
</parameter>
</function>"""


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, {"error": {"message": "library/gemma:2b does not support tools"}}),
        Fail(400, {"message": '"auto" tool choice requires --enable-auto-tool-choice to be set'}),
        Fail(500, {"error": {"message": "tools param requires --jinja flag"}}),
        Fail(404, {"error": {"message": "No endpoints found that support tool use."}}),
        Say(calls=[Call("", "{}")]),
    ],
    ids=["ollama", "vllm", "llama.cpp", "router", "unreadable"],
)
def test_a_server_with_no_tool_calling_uses_plain_text_from_then_on(run, refusal):
    with run.against("compatible", lambda r: refusal if r.tools else SPOKEN) as (model, server):
        turn = converse(model)
        converse(model, answered(QUESTION, turn, "Written."))
    assert (turn.message.text, made(turn)) == ("I will write it.", [WRITE])
    assert [bool(request.tools) for request in server.requests] == [True, False, False]
    system, _, said, result = server.requests[-1].body["messages"]
    assert system["content"].startswith("Be brief.")
    assert "First and last." in system["content"]
    assert CODE in said["content"]
    assert (result["role"], "Written." in result["content"]) == ("user", True)
    assert len(run.notices) == 1


def test_another_complaint_about_tools_is_not_taken_for_a_lack_of_them(run):
    complaint = Fail(400, {"error": {"message": "tool_use ids were found without tool_result"}})
    with (
        run.against("anthropic", complaint) as (model, server),
        pytest.raises(ModelError, match="tool_result"),
    ):
        converse(model)
    assert len(server.requests) == 1


@every_wire
def test_a_call_that_comes_as_text_is_read_too(run, wire):
    with run.against(wire, SPOKEN) as (model, server):
        turn = converse(model)
        plain = converse(model, answered(QUESTION, turn, "Written."), tools=())
    assert made(turn) == [WRITE]
    assert (plain.message.text, plain.message.calls) == (SPOKEN, ())
    assert (server.requests[1].tools, CODE in server.requests[1].text) == ([], True)


def test_tools_and_calls_count_as_prompt(run):
    call = ToolCall(id="1", name="write", arguments={"text": "word " * 4000})
    history = answered(QUESTION, Turn(message=Message(role="assistant", text="", calls=[call])), "")
    assert estimate_prompt(QUESTION, TOOLS) > estimate_prompt(QUESTION) + 50
    run.caps = Caps(tokens=12_000, cost_usd=5)
    with run.against("compatible", Say(calls=[("write", call.arguments)], usage=None)) as (
        model,
        _,
    ):
        with pytest.raises(Paused):
            converse(model, history)
        converse(model)
    assert run.spent().output_tokens > 5000


def test_keys_stay_as_stored_runs_have_them(run):
    keys = []
    run.recall = lambda key: keys.append(key) or '{"message": {"role": "assistant", "text": "Hi"}}'
    with run.open(provider="builtin") as model:
        ask(model)
        converse(model)
        converse(model, tools=TOOLS[:1])
    assert keys[0] == "fa0035be720ac3a0c5a08154f67b5a7f9f048b1297a877b2fdf4874cf0fb8449"
    assert len(set(keys)) == 3
