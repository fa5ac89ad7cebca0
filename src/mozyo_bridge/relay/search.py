"""Search through everything that a project has recorded."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.pages import clip, page
from mozyo_bridge.relay.places import ARCHIVE
from mozyo_bridge.relay.snapshot import parsed
from mozyo_bridge.relay.state import Record, State, check_text
from mozyo_bridge.relay.words import say

_KINDS = {
    "notes": "note",
    "key_decisions": "decision",
    "known_issues": "issue",
    "resolved_issues": "issue_resolved",
    "pending_tasks": "pending",
    "current_task": "task",
    "completed_tasks": "task_done",
    "completed_pending_tasks": "pending_done",
}
_SEARCHED = {"id", "text", "title", "content", "description", "category", "tags", "related_files"}
_SEARCHED |= {"files_modified", "completion_note", "resolution_note"}
_SEARCHED |= {"consult", "question", "response", "discuss", "topic", "history"}
_SHOWN = 4200  # enough for any title with its content


class _Index:
    """One list's texts, folded. When the list has only grown, only the new records are folded."""

    def __init__(self) -> None:
        self._known: tuple[list[Record], list[str]] = ([], [])

    def matches(self, records: list[Record], needle: str) -> list[Record]:
        known, texts = self._known
        if records is not known:
            texts = texts if records[: len(known)] == known else []
            texts = texts + [fold(_text(record)) for record in records[len(texts) :]]
            self._known = records, texts
        return [records[place] for place, text in enumerate(texts) if needle in text]


@lru_cache(maxsize=40)
def _index(root: Path, kind: str) -> _Index:
    return _Index()


def search(caller: Caller, query: str, limit: int = 20, offset: int = 0) -> str:
    """Find text in every record, answer and id, and in the archive."""
    hits, warnings = find(caller, query)
    counts = ", ".join(f"{kind} {count}" for kind, count in Counter(map(itemgetter(0), hits)).items())
    title = say("search_title", query=clip(query, 100), count=len(hits)) + f" ({counts})" * bool(hits)
    needle = fold(query)
    lines = page(hits, lambda hit: _line(*hit, needle), offset=offset, limit=limit)
    return "\n".join([*warnings, title, *lines])


def find(caller: Caller, query: str) -> tuple[list[tuple[str, Record]], list[str]]:
    """Each hit with its kind, and what could not be searched."""
    check_text("query", query, required=True)
    root, state, needle = caller.project.root, caller.project.read(), fold(query)
    lists = {kind: state[key] for key, kind in _KINDS.items()}
    lists["task"] = [state["current_task"]] if state["current_task"] else []
    warnings = []
    try:
        archive = _archive((root / ARCHIVE).read_bytes())
        lists |= {"archived note": archive["notes"], "archived task": archive["completed_tasks"]}
    except FileNotFoundError:
        pass
    except (OSError, MozyoError) as error:
        warnings.append(say("search_without_archive", name=ARCHIVE, cause=error))
    found = {kind: _index(root, kind).matches(records, needle) for kind, records in lists.items()}
    return [(kind, record) for kind, records in found.items() for record in reversed(records)], warnings


@lru_cache(maxsize=1)
def _archive(data: bytes) -> State:
    return parsed(data, None).state


def _text(record: Record) -> str:
    return " | ".join(_strings(record))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for field, item in value.items() if field in _SEARCHED]
    if isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif value:
        yield str(value)


def _line(kind: str, record: Record, needle: str) -> str:
    text, start = _text(record), 0
    if len(text) > _SHOWN:
        # Folding changes lengths, so find the place in the original by bisection.
        found = fold(text).find(needle)
        place = bisect_right(range(len(text)), found, key=lambda end: len(fold(text[:end])))
        start = min(max(place - _SHOWN // 4, 0), len(text) - _SHOWN)
    when = record.get("timestamp") or record.get("started_at") or record.get("added_at") or ""
    who = record.get("ai") or record.get("started_by") or record.get("added_by")
    shown = "…" * bool(start) + clip(text[start:], _SHOWN)
    return f"- {kind} {str(when)[:16].replace('T', ' ')} [{str(who).upper()}] {shown}"


TOOLS = (search,)
