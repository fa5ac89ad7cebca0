"""The Anthropic Messages API, as far as Claude Code uses it."""

import json
import re
import time
import uuid

from lab.request import Request, texts
from lab.steps import Approval, Question, Say, Shell, Structured, Tool, UsageLimit

NOT_TYPED = ("<system-reminder>", "[Request interrupted by user", "<local-command-", "<command-name>")
SIDE_CALLS = ("[SUGGESTION MODE",)
MID_TURN = re.compile(r"The user sent a new message while you were working:\n(.*?)\n\nThis is how", re.DOTALL)
ERRORS = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


def parse(body, headers):
    request = Request("claude", headers.get("x-claude-code-session-id", ""), body, bool(body.get("tools")))
    for message in body["messages"]:
        if message["role"] == "assistant":
            request.mark_answered()
            continue
        for block in message["content"]:
            if isinstance(block, dict) and block["type"] == "tool_result":
                result = "\n".join(texts(block.get("content", "")))
                request.tool_results[block["tool_use_id"]] = result
                request.prompts += MID_TURN.findall(result)
        request.prompts += _prompts(message)
    request.main &= not any(prompt.startswith(SIDE_CALLS) for prompt in request.prompts)
    return request


def events(step, request):
    usage = {"input_tokens": step.tokens, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": message | {"model": request.body["model"], "usage": usage}}
    if isinstance(step, Say):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    else:
        name, arguments = _call(step)
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    reason = "end_turn" if isinstance(step, Say) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def error(step, final):
    """The headers and the body of a failure."""
    headers = {"x-should-retry": "false" if final else "true"}
    if isinstance(step, UsageLimit):
        headers |= {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "anthropic-ratelimit-unified-reset": int(time.time()) + 3600,
        }
    detail = {"type": ERRORS.get(step.status, "api_error"), "message": "scripted failure"}
    return headers, {"type": "error", "error": detail}


def _prompts(message):
    parts = texts(message["content"])
    # When Claude Code puts several prompts in one message, it adds a newline to all but the last.
    for text in [part.removesuffix("\n") for part in parts[:-1]] + parts[-1:]:
        if mid_turn := MID_TURN.findall(text):
            yield from mid_turn
        elif message["role"] == "user" and not text.startswith(NOT_TYPED):
            yield text


def _call(step):
    match step:
        case Shell(command) | Approval(command):
            return "Bash", {"command": command, "description": "Run a command"}
        case Question():
            return "AskUserQuestion", {"questions": [step.form() | {"multiSelect": False}]}
        case Structured(value):
            return "StructuredOutput", value
        case Tool(name, arguments):
            return name, arguments
