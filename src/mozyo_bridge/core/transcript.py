"""The agents' own records of a conversation, reduced to prompts and the ends of turns."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec


class Prompt(NamedTuple):
    text: str


class End(NamedTuple):
    """A turn's last words, or why it has none."""

    text: str
    failed: bool = False


Event = Prompt | End
_INTERRUPTED = End("it was interrupted", failed=True)


def events(lines: Iterable[bytes], form: str) -> Iterator[Event]:
    read = {"claude": _claude, "codex": _codex}[form]
    for line in lines:
        event = None
        # The formats are the agents' own business, and most rows are none of ours.
        with suppress(ValueError, msgspec.DecodeError, LookupError, TypeError):
            event = read(msgspec.json.decode(line))
        if event:
            yield event


def answer(conversation: Iterable[Event], marker: str) -> End | None:
    """The end of the turn that took in the prompt with this marker."""
    asked = False
    for event in conversation:
        if isinstance(event, Prompt):
            asked = asked or marker in event.text
        elif asked:
            return event
    return None


def _claude(row: Any) -> Event | None:
    match row:
        case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True}:
            pass
        case {"attachment": {"type": "queued_command", "prompt": content}}:
            return Prompt(_text(content))
        case {"type": "user", "message": {"content": content}} if text := _text(content):
            if text.startswith("[Request interrupted by user"):
                return _INTERRUPTED
            return None if text.startswith(("<local-command-", "<command-", "<bash-")) else Prompt(text)
        case {"isApiErrorMessage": True, "message": {"content": content}}:
            return End(_text(content), failed=True)
        case {"type": "assistant", "message": {"model": "<synthetic>"}}:
            return _INTERRUPTED  # Written on resuming a turn that was cut short.
        case {"type": "assistant", "message": {"stop_reason": "end_turn" | "refusal", "content": content}}:
            return End(_text(content)) if _text(content) else None  # Thinking has a row of its own.
        case {"subtype": "turn_duration"}:
            return End("")
    return None


def _codex(row: Any) -> Event | None:
    match row["payload"]:
        case {"type": "item_completed", "item": {"type": "UserMessage", "content": content}}:
            return Prompt(_text(content))
        case {"type": "task_complete", "error": {"message": str(error)}}:
            return End(error, failed=True)
        case {"type": "task_complete", "last_agent_message": str() | None as text}:
            return End(text or "")
        case {"type": "turn_aborted"}:
            return _INTERRUPTED
    return None


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if block["type"] == "text")
