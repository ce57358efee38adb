"""Tool calls in plain text."""

import random

import pytest

from engine.llm import Message, ToolCall
from engine.llm.spoken import calls_in, in_plain_text
from tests.llm.conftest import TOOLS

VIEW = ToolCall(id="", name="view", arguments={"path": "7", "lines": [1, 9]})
ARGUMENTS = '{"path": "7", "lines": [1, 9]}'
OBJECT = f'{{"name": "view", "arguments": {ARGUMENTS}}}'
TAGGED = "<function=view>\n<parameter=path>\n7\n</parameter>\n<parameter=lines>[1, 9]</parameter>\n"


@pytest.mark.parametrize(
    "call",
    [
        f"{TAGGED}</function>",
        f"<tool_call>\n{TAGGED}</function>\n</tool_call>",
        f"```xml\n{TAGGED}</function>\n```",
        TAGGED.replace("\n", "\r\n"),
        TAGGED.replace("</parameter>", "").replace("\n\n", "\n") + "</function>",
        '<invoke name="view"><parameter name="path">7</parameter>'
        '<parameter name="lines">[1, 9]</parameter></invoke>',
        f"<function=view>{ARGUMENTS}</function>",
        f"<tool_call>\n{OBJECT}\n</tool_call>",
        f"```json\n{OBJECT}\n```",
        OBJECT.replace("arguments", "parameters"),
        f"[TOOL_CALLS][{OBJECT}]",
        f"[TOOL_CALLS]view[ARGS]{ARGUMENTS}",
    ],
)
def test_the_forms_that_models_use(call):
    assert calls_in(f"Let me look.\n{call}", TOOLS) == ("Let me look.", [VIEW])
    assert calls_in(f"{call}\n{call}", TOOLS) == ("", [VIEW, VIEW])


@pytest.mark.parametrize(
    "text",
    [
        "I could call `<function=view>` next.",
        '{"name": "my-package", "arguments": {}}',
        '{"name": "view", "version": "1.0"}',
        "",
    ],
)
def test_other_text_is_no_call(text):
    assert calls_in(text, TOOLS) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "<function=write>\n<parameter=path>a.py</parameter>\n<parameter=text>\ndef f(",
        "<function=write>\npath: a.py\n</function>",
        '<tool_call>{"name": "write", "arguments": {"text": "def f(',
    ],
)
def test_an_unfinished_call_has_a_problem_and_no_arguments(text):
    (call,) = calls_in(text, TOOLS)[1]
    assert (call.name, call.arguments, bool(call.problem)) == ("write", {}, True)


def test_what_follows_a_made_up_result_is_dropped():
    text = f"{TAGGED}</function>\n<result of=view>\nfine\n</result>\n<function=finish></function>"
    assert calls_in(text, TOOLS) == ("", [VIEW])


def test_any_code_comes_back_as_it_was_written():
    pieces = [*"\n\n \t\"'\\{}&é", "```", "</parameter> x", "<function=view>", OBJECT, "null"]
    chance = random.Random(0)
    for _ in range(500):
        code = "".join(chance.choices(pieces, k=chance.randrange(12)))
        calls = [ToolCall(id="", name="write", arguments={"text": code, "path": "a.py"}), VIEW]
        (said,) = in_plain_text([Message(role="assistant", text="So.", calls=calls)], ())
        assert calls_in(said.text, TOOLS) == ("So.", calls)
