"""The OpenAI Responses API, as far as Codex uses it."""

import json
import time
import uuid

from lab.request import Request, texts
from lab.steps import Approval, Question, Say, Shell, Structured, Tool, UsageLimit

NOT_TYPED = ("<environment_context>", "# AGENTS.md", "<turn_aborted>", "<skill>", "<user_shell_command>")


def parse(body, headers):
    schema = body.get("text", {}).get("format", {}).get("schema", {})
    names_the_thread = list(schema.get("properties", ())) == ["title"]
    request = Request("codex", headers.get("thread-id", ""), body, not names_the_thread)
    for item in body["input"]:
        kind = item.get("type", "message")
        if item.get("role") == "assistant" or kind.endswith("_call"):
            request.mark_answered()
        elif kind.endswith("_call_output"):
            request.tool_results[item["call_id"]] = "\n".join(texts(item["output"]))
        elif item.get("role") == "user":
            text = "".join(texts(item["content"]))
            request.prompts += [] if text.startswith(NOT_TYPED) else [text]
    return request


def events(step, request):
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "output_index": 0, "item": _item(step)}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def error(step, final):
    """The headers and the body of a failure."""
    detail = {"type": "server_error", "message": "scripted failure"}
    if isinstance(step, UsageLimit):
        detail |= {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time()) + 3600}
    return {}, {"error": detail}


def _item(step):
    match step:
        case Say(text):
            return {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": text}],
            }
        case Structured(value):
            return _item(Say(json.dumps(value)))
        case Shell(command):
            return _call("exec_command", {"cmd": command, "yield_time_ms": 30_000})
        case Approval(command):
            escalation = {"sandbox_permissions": "require_escalated", "justification": "May I run this?"}
            return _call("exec_command", {"cmd": command, "yield_time_ms": 30_000} | escalation)
        case Question():
            return _call("request_user_input", {"questions": [step.form() | {"id": "choice"}]})
        case Tool(name, arguments) if name.startswith("mcp__"):
            namespace, _, name = name.rpartition("__")
            return _call(name, arguments) | {"namespace": namespace}
        case Tool(name, arguments):
            return _call(name, arguments)


def _call(name, arguments):
    call_id = f"call_{uuid.uuid4().hex}"
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
