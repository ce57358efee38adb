"""Tool calling in plain text, for servers that have none and for calls that leak into the text.

The form is one that many open models were trained on. Code stands in it as it is, unescaped.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .arguments import call_from_json, call_from_values, types_of
from .mending import object_at, parsed_object
from .protocol import Message, ToolCall, ToolSpec
from .shaping import with_rule

_HOW = """\
You have the tools below. Call one by writing exactly this form:

<function=TOOL>
<parameter=NAME>a short value</parameter>
<parameter=NAME>
a value of several lines,
as it is, with nothing escaped
</parameter>
</function>

Write numbers, flags and lists as JSON. End your reply after your calls: their results come in \
the next message."""

_NAME = r"""(?:\s*=\s*|\s+name\s*=\s*)["']?([\w.-]+)["']?\s*>"""
_FUNCTION = re.compile(rf"(?<!`)<(?:function|invoke){_NAME}")
_PARAMETER = re.compile(rf"\s*<parameter{_NAME}")
_CLOSED = r"</(?:function|invoke)>"
# A closing tag inside a value is text, unless what follows it goes on with the call.
_VALUE_END = re.compile(
    rf"</parameter>(?=\s*(?:<parameter{_NAME}|{_CLOSED}|</tool_call>|<function=|\Z))"
)
_OPEN_VALUE_END = re.compile(rf"(?=\n<parameter{_NAME}|\n?{_CLOSED}\s*$)", re.MULTILINE)
_NAMED_JSON = re.compile(r"\[TOOL_CALLS\]\s*([\w.-]+)\s*(?:\[ARGS\])?\s*(?=\{)")
_JSON = re.compile(
    r"(?P<marked><tool_call>\s*|\[TOOL_CALLS\]\s*\[\s*|<\|python_tag\|>\s*)(?=\{)"
    r"|(?:^[ \t]*\[?|(?<=\}),)\s*(?=\{\s*[\"'](?:name|type|arguments)[\"'])",
    re.MULTILINE,
)
_WRAPPER = re.compile(r"(\s*(<tool_call>|<function_calls>|```\w*))*\s*\Z")
_RESULT = re.compile(r"^<(result|tool_response)\b", re.MULTILINE)


def in_plain_text(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> tuple[Message, ...]:
    """The conversation with no tool role and no calls, and with `tools` explained in it."""
    names: dict[str, str] = {}
    said: list[Message] = []
    after_result = False
    for message in messages:
        if message.calls:
            names |= {call.id: call.name for call in message.calls}
            text = "\n\n".join([message.text, *map(_written, message.calls)]).strip()
            said.append(Message(role="assistant", text=text))
        elif message.role == "tool" or (after_result and message.role == "user"):
            text, image = message.text, message.image
            if message.role == "tool":
                text = f"<result of={names.get(message.answers, 'tool')}>\n{text}\n</result>"
            if after_result:  # many chat templates want the roles to alternate
                earlier = said.pop()
                text, image = f"{earlier.text}\n\n{text}", image or earlier.image
            said.append(Message(role="user", text=text, image=image))
        else:
            said.append(message)
        after_result = message.role == "tool"
    rule = "\n\n".join([_HOW, *map(_described, tools)])
    return with_rule(tuple(said), rule) if tools else tuple(said)


def _described(tool: ToolSpec) -> str:
    schema: dict[str, Any] = tool.parameters
    lines = [f"{tool.name}: {tool.description}"]
    for name, form in schema.get("properties", {}).items():
        kinds = [kind for kind in types_of(form) if kind != "null"]
        facts = [" or ".join(map(json.dumps, form["enum"]) if "enum" in form else kinds)]
        if {"array", "object"} & set(kinds) or not kinds:
            facts = [json.dumps({k: v for k, v in form.items() if k != "description"})]
        if name not in schema.get("required", ()):
            facts.append("optional")
        lines.append(f"- {name} ({', '.join(facts)}) {form.get('description', '')}".rstrip())
    if "$defs" in schema:
        lines.append(f"$defs: {json.dumps(schema['$defs'])}")
    return "\n".join(lines)


def _written(call: ToolCall) -> str:
    lines = [f"<function={call.name}>"]
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        text = f"\n{text}\n" if "\n" in text else text
        lines.append(f"<parameter={name}>{text}</parameter>")
    return "\n".join([*lines, "</function>"])


def calls_in(text: str, tools: Sequence[ToolSpec]) -> tuple[str, list[ToolCall]]:
    """The text before the first call, and the calls, which have no ids yet."""
    text = text.replace("\r\n", "\n")
    forms = (list(form(text, tools)) for form in (_tagged, _named_json, _json))
    found = min(filter(None, forms), key=lambda calls: calls[0][0], default=[])
    if not found:
        return text, []
    calls, at = [], found[0][0]
    for start, end, call in found:
        if _RESULT.search(text, at, start):  # it went on to make up the answer
            break
        calls.append(call)
        at = end
    before = text[: found[0][0]].rstrip()
    tail = _WRAPPER.search(before, max(0, len(before) - 60))
    assert tail
    if "```" in tail[0] and before.count("```") % 2 == 0:  # that fence closes an example
        return before.removesuffix("<tool_call>").strip(), calls
    return before[: tail.start()].strip(), calls


Found = Iterator[tuple[int, int, ToolCall]]


def _tagged(text: str, tools: Sequence[ToolSpec]) -> Found:
    at = 0
    while opening := _FUNCTION.search(text, at):
        name, at = opening[1], opening.end()
        if text[at:].lstrip().startswith("{"):
            source = re.split(_CLOSED, text[at:], maxsplit=1)[0]
            at += len(source)
            yield opening.start(), at, call_from_json(name, source, tools)
            continue
        values, problem = {}, ""
        while parameter := _PARAMETER.match(text, at):
            end = _value_end(text, parameter.end())
            if not end:
                at, problem = len(text), f"The value of {parameter[1]} has no </parameter>."
                break
            value = text[parameter.end() : end.start()]
            if value.startswith("\n"):
                value = re.sub(r"\n[ \t]*\Z", "", value[1:])
            values[parameter[1]], at = value, end.end()
        if not problem and not re.match(rf"\s*({_CLOSED}|</tool_call>|<function=|\Z)", text[at:]):
            problem = "Write each value as <parameter=NAME>value</parameter>, then </function>."
        call = call_from_values(name, {} if problem else values, tools)
        yield opening.start(), at, call.model_copy(update={"problem": problem})


def _value_end(text: str, start: int) -> re.Match[str] | None:
    closed = _VALUE_END.search(text, start)
    unclosed = _OPEN_VALUE_END.search(text, start, closed.start() if closed else len(text))
    return unclosed or closed


def _named_json(text: str, tools: Sequence[ToolSpec]) -> Found:
    for marker in _NAMED_JSON.finditer(text):
        source = text[marker.end() :].partition("[TOOL_CALLS]")[0]
        yield marker.start(), marker.end() + len(source), call_from_json(marker[1], source, tools)


def _json(text: str, tools: Sequence[ToolSpec]) -> Found:
    """With no marker before it, an object is a call only if it names one of the tools."""
    offered = {tool.name for tool in tools}
    at = 0
    while marker := _JSON.search(text, at):
        try:
            source, at = object_at(text, marker.end())
            value = parsed_object(source)
        except ValueError:
            named = re.search(r"""["']name["']\s*:\s*["']([\w.-]+)""", text[marker.end() :])
            if named and (marker["marked"] or named[1] in offered):
                yield marker.start(), len(text), call_from_json(named[1], text[marker.end() :], ())
            return
        value = value["function"] if isinstance(value.get("function"), dict) else value
        name, given = value.get("name"), value.get("arguments", value.get("parameters"))
        known = isinstance(name, str) and name in offered and given is not None
        if isinstance(name, str) and (marker["marked"] or known):
            source = given if isinstance(given, str) else json.dumps(given)
            yield marker.start(), at, call_from_json(name, source, tools)
