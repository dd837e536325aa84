"""A stand-in for the Messages API that follows a script and keeps the true bill."""

import json
import time

from tests.rigs.scripted import Exchange

# What the client asks for by itself, recognised by a phrase in its last message.
SIDE_CALLS = {"<summary>": "<summary>A summary.</summary>", "SUGGESTION MODE": "run the tests"}


def text_of(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


class Messages(Exchange):
    """A step has `text`, `tools` (a list of name and input), `think_s`, or an error `status`, or `stall`.

    Its `before` is called before it is answered, and may block.
    """

    disable_nagle_algorithm = True

    def answer(self, body):
        asked_at = time.perf_counter()
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_json(200, {"input_tokens": 1000})
        step = self.step_for(body)
        time.sleep(step.get("think_s", 0))
        if "before" in step:
            step["before"]()
        if "status" in step:
            error = {"type": "invalid_request_error", "message": step.get("text", "Refused.")}
            return self.send_json(step["status"], {"type": "error", "error": error})
        number, bill = self.server.charge(cache_writes=True)
        message = message_of(step, body["model"], number, bill)
        self.send_response(200)
        self.send_header("request-id", f"req_mock{number:020}")
        if body.get("stream"):
            kind = "text/event-stream"
            reply = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in stream_of(message))
        else:
            kind, reply = "application/json", json.dumps(message)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        step.update(asked_at=asked_at, answered_at=time.perf_counter())
        self.wfile.write(reply.encode())
        return None

    def step_for(self, body):
        texts = [text_of(message["content"]) for message in body["messages"] if message["role"] == "user"]
        for phrase, reply in SIDE_CALLS.items():
            if phrase in texts[-1] and "<task-notification>" not in texts[-1]:
                return {"text": reply}
        return self.server.next_step(texts) if body.get("tools") else {"text": '{"title": "A title"}'}


def message_of(step, model, number, bill):
    blocks = [{"type": "text", "text": step["text"]}] if "text" in step else []
    for index, (name, given) in enumerate(step.get("tools", ())):
        blocks.append(
            {"type": "tool_use", "id": f"toolu_mock{number:016}_{index}", "name": name, "input": given}
        )
    usage = {
        "input_tokens": bill["input"],
        "output_tokens": bill["output"],
        "cache_read_input_tokens": bill["cache_read"],
        "cache_creation_input_tokens": bill["cache_write_5m"],
        "cache_creation": {
            "ephemeral_5m_input_tokens": bill["cache_write_5m"],
            "ephemeral_1h_input_tokens": 0,
        },
    }
    return {
        "id": f"msg_mock{number:020}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": blocks,
        "stop_reason": "tool_use" if step.get("tools") else "end_turn",
        "stop_sequence": None,
        "usage": usage,
    }


def stream_of(message):
    usage = message["usage"]
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = (
                {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": usage["output_tokens"]},
    }
    yield {"type": "message_stop"}
