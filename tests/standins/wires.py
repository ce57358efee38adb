"""A scripted reply as the server-sent events of each protocol: (event name or None, data)."""

import json


def _pieces(text):
    size = max(1, -(-len(text) // 4))
    return [text[start : start + size] for start in range(0, len(text), size)]


def chat_completions(say, request):
    head = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": request.model}

    def chunk(delta, finish=None):
        return None, head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    yield chunk({"role": "assistant", "content": ""})
    for piece in _pieces(say.text):
        yield chunk({"refusal" if say.ending == "refused" else "content": piece})
    for number, call in enumerate(say.calls):
        index = {"index": number if call.index == "counted" else call.index}
        opening = {"id": call.id, "type": "function", "function": {"name": call.name}}
        yield chunk({"tool_calls": [index | opening]})
        for piece in _pieces(call.arguments):
            yield chunk({"tool_calls": [index | {"function": {"arguments": piece}}]})
    if say.ending == "dropped":
        return
    if say.ending == "error":
        yield None, {"error": {"message": "Overloaded", "type": "server_error"}}
        return
    reasons = {
        "whole": "tool_calls" if say.calls else "stop",
        "refused": "stop",
        "cut_off": "length",
        "filtered": "content_filter",
    }
    yield chunk({}, reasons.get(say.ending, say.ending))
    if say.usage and request.body.get("stream_options", {}).get("include_usage"):
        read, written = say.usage
        usage = {"prompt_tokens": read, "completion_tokens": written}
        yield None, head | {"choices": [], "usage": usage | {"total_tokens": read + written}}
    yield None, "[DONE]"


def responses(say, request):
    def event(kind, **fields):
        return kind, {"type": kind, "sequence_number": 0, **fields}

    response = {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": request.model,
        "status": "in_progress",
        "output": [],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "text": request.body.get("text", {"format": {"type": "text"}}),
    }
    item = {"id": "msg_1", "type": "message", "role": "assistant", "status": "in_progress"}
    yield event("response.created", response=response)
    output = []
    if say.signature:
        thought = {"id": "rs_1", "type": "reasoning", "summary": []}
        yield event("response.output_item.added", output_index=0, item=thought)
        if "reasoning.encrypted_content" in request.body.get("include", ()):
            thought = thought | {"encrypted_content": say.signature}
        yield event("response.output_item.done", output_index=0, item=thought)
        output.append(thought)
    place = {"item_id": "msg_1", "output_index": len(output), "content_index": 0}
    yield event("response.output_item.added", output_index=len(output), item=item | {"content": []})
    if say.ending == "refused":
        part = {"type": "refusal", "refusal": say.text}
        yield event("response.refusal.done", refusal=say.text, **place)
    else:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        for piece in _pieces(say.text):
            yield event("response.output_text.delta", delta=piece, logprobs=[], **place)
    output.append(item | {"status": "completed", "content": [part]})
    for call in say.calls:
        made = {
            "id": f"fc_{call.id}",
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
        }
        at = {"output_index": len(output)}
        yield event("response.output_item.added", item=made | {"arguments": ""}, **at)
        for piece in _pieces(call.arguments):
            yield event(
                "response.function_call_arguments.delta", item_id=made["id"], delta=piece, **at
            )
        output.append(made | {"arguments": call.arguments})
        yield event("response.output_item.done", item=output[-1], **at)
    if say.ending == "dropped":
        return
    if say.ending == "error":
        error = {"code": "server_error", "message": "Overloaded"}
        yield event("response.failed", response=response | {"status": "failed", "error": error})
        return
    reason = {"cut_off": "max_output_tokens", "filtered": "content_filter"}.get(say.ending)
    status = "incomplete" if reason else "completed"
    response = response | {
        "status": status,
        "incomplete_details": reason and {"reason": reason},
        "output": output,
    }
    if say.usage:
        response["usage"] = {
            "input_tokens": say.usage[0],
            "output_tokens": say.usage[1],
            "total_tokens": sum(say.usage),
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
    yield event(f"response.{status}", response=response)


def gemini(say, request):
    if say.ending == "refused":
        yield None, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        return
    for piece in _pieces(say.text):
        yield None, {"candidates": [{"content": {"role": "model", "parts": [{"text": piece}]}}]}
    for number, call in enumerate(say.calls):
        part = {"functionCall": {"name": call.name, "args": json.loads(call.arguments)}}
        if say.signature and number == 0:
            part["thoughtSignature"] = say.signature
        yield None, {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    if say.ending == "dropped":
        return
    if say.ending == "error":
        yield None, {"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}}
        return
    reason = {"cut_off": "MAX_TOKENS", "filtered": "SAFETY"}.get(say.ending, "STOP")
    last = {"candidates": [{"content": {"role": "model"}, "finishReason": reason}]}
    if say.usage:
        last["usageMetadata"] = {
            "promptTokenCount": say.usage[0],
            "candidatesTokenCount": say.usage[1],
            "totalTokenCount": sum(say.usage),
        }
    yield None, last | {"modelVersion": request.model}


def anthropic(say, request):
    def event(kind, **fields):
        return kind, {"type": kind, **fields}

    read, written = say.usage or (0, 0)
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.model}
    usage = {"input_tokens": read, "output_tokens": 0}
    usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"] = say.cache
    yield event("message_start", message=message | {"content": [], "usage": usage})
    blocks = []
    if say.signature:
        deltas = [
            {"type": "thinking_delta", "thinking": "Let me see."},
            {"type": "signature_delta", "signature": say.signature},
        ]
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.text or not say.calls:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(say.text)]
        blocks.append(({"type": "text", "text": ""}, deltas))
    for call in say.calls:
        deltas = [{"type": "input_json_delta", "partial_json": p} for p in _pieces(call.arguments)]
        blocks.append(({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        if index:
            yield event("content_block_stop", index=index - 1)
        yield event("content_block_start", index=index, content_block=block)
        for delta in deltas:
            yield event("content_block_delta", index=index, delta=delta)
    if say.ending == "dropped":
        return
    if say.ending == "error":
        yield event("error", error={"type": "overloaded_error", "message": "Overloaded"})
        return
    whole = "tool_use" if say.calls else "end_turn"
    reason = {"whole": whole, "cut_off": "max_tokens"}.get(say.ending, "refusal")
    yield event("content_block_stop", index=len(blocks) - 1)
    yield event(
        "message_delta",
        delta={"stop_reason": reason, "stop_sequence": None},
        usage=usage | {"output_tokens": written},
    )
    yield event("message_stop")
