"""The Gemini API, as far as Gemini CLI uses it. It plays `Say`, `Shell`, `Approval` and `Tool`."""

import json

from lab.request import Request, texts
from lab.steps import Approval, Say, Shell, Tool

MODEL = "lab-model"
PATH = f"/v1beta/models/{MODEL}:streamGenerateContent"
NOT_TYPED = ("<session_context>",)


def parse(body, _headers):
    request = Request("gemini", "gemini", body, bool(body.get("tools")))  # it names no conversation
    for content in body["contents"]:
        if content["role"] == "model":
            request.mark_answered()
            continue
        request.prompts += [text for text in texts(content["parts"]) if not text.startswith(NOT_TYPED)]
        for part in content["parts"]:
            if result := part.get("functionResponse"):
                request.tool_results[result["id"]] = json.dumps(result["response"])
    return request


def events(step, _request):
    yield {"candidates": [{"content": {"role": "model", "parts": []}}]}
    candidate = {"content": {"role": "model", "parts": [_part(step)]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": step.tokens}}


def _part(step):
    match step:
        case Say(text):
            return {"text": text}
        case Shell(command) | Approval(command):
            return {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
        case Tool(name, arguments):
            return {"functionCall": {"name": name, "args": arguments}}
