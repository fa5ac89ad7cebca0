"""What AI_STATE.json holds, and the repair of old or hand-edited data.

Repair loses nothing. A value that has to give way stays in its record as `invalid_<field>`,
and a shape that has no reading at all is refused.
"""

import re
import time
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import msgspec

from mozyo_bridge.core.pane import PAIR
from mozyo_bridge.core.text import fold
from mozyo_bridge.relay.words import refusal

if TYPE_CHECKING:
    from mozyo_bridge.relay.caller import Caller

State = dict[str, Any]
Record = dict[str, Any]

AIS = PAIR
MODES = ("plan", "implement", "review", "debug")
SEVERITIES = {"P0": "🔴", "P1": "🟠", "P2": "🟡", "P3": "🟢"}
TEMPLATES = ("full", "minimal", "review", "debug")

MAX_TEXT = 2000
END_OF_INPUT = "<!-- /USER INPUT -->"

_TASK = {"id": "task-???", "title": "", "description": "", "started_at": "", "started_by": "unknown"}
_PENDING = {"id": "pending-???", "title": "", "description": "", "added_at": "", "added_by": "unknown"}
_ISSUE = {"id": "issue-???", "text": "", "category": "general", "added_at": "", "added_by": "unknown"}
# For each list, the text fields that its records are sure to have, and their defaults.
_FIELDS = {
    "completed_tasks": _TASK | {"completed_at": ""},
    "notes": {"timestamp": "", "ai": "unknown", "text": ""},
    "key_decisions": {"timestamp": "", "ai": "unknown", "title": "", "content": ""},
    "known_issues": _ISSUE,
    "resolved_issues": _ISSUE | {"resolved_at": "", "resolved_by": "unknown"},
    "pending_tasks": _PENDING,
    "completed_pending_tasks": _PENDING | {"completed_at": "", "completed_by": "unknown"},
}
LISTS = tuple(_FIELDS)

_SEVERITY_PREFIX = re.compile(r"\[(P[0-3])\]\s*")


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S")


def author(caller: "Caller", state: State) -> str:
    return caller.agent or str(state["current_ai"])


def new_note(author: str, text: str) -> Record:
    return {"timestamp": now(), "ai": author, "text": text}


def new_state(name: str) -> State:
    head = {"version": "1.0", "project_name": name, "current_ai": "claude", "mode": "plan"}
    return head | {"session_count": 1, "last_updated": now(), "current_task": None} | {k: [] for k in LISTS}


def next_id(kind: str, *lists: list[Record]) -> str:
    found = (re.fullmatch(rf"{kind}-(\d{{1,18}})", record["id"]) for records in lists for record in records)
    return f"{kind}-{max((int(match[1]) for match in found if match), default=0) + 1:03}"


def find(records: list[Record], wanted: str, unknown_key: str) -> Record:
    for record in records:
        if fold(record["id"]) == fold(wanted):
            return record
    raise refusal(unknown_key, id=wanted[:40])


def issue_text(issue: Record) -> str:
    """The text without the `[P1]` that old files put in front of it."""
    text: str = issue["text"]
    return text[prefix.end() :] if (prefix := _SEVERITY_PREFIX.match(text)) else text


def dump(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2)


def check_text(name: str, value: str, required: bool = False) -> None:
    if len(value) > MAX_TEXT:
        raise refusal("text_too_long", name=name, length=len(value), limit=MAX_TEXT)
    if END_OF_INPUT in value:
        raise refusal("text_has_marker", name=name, marker=END_OF_INPUT)
    if re.search("[\ud800-\udfff]", value):
        raise refusal("text_not_unicode", name=name)
    if required and not value.strip():
        raise refusal("text_empty", name=name)


def check_path(name: str, value: str) -> None:
    check_text(name, value, required=True)
    if re.search(r"[\n\r\t\0]", value):
        raise refusal("path_has_control", name=name)


def choice(name: str, value: str, allowed: Collection[str]) -> str:
    """The allowed value that `value` means, whatever its letter case."""
    if meant := _meant(value, allowed):
        return meant
    raise refusal("not_a_choice", name=name, value=value[:40], allowed=", ".join(allowed))


def repair(raw: Any) -> State:
    """Give the state, in place, every key with its proper type."""
    if not isinstance(raw, dict):
        raise refusal("state_not_object")
    _texts(raw, {"version": "1.0", "project_name": "不明"})
    _one_of(raw, "current_ai", AIS, "claude")
    _one_of(raw, "mode", MODES, "implement")
    if re.fullmatch(r"-?\d{1,18}(\.0)?", count := str(raw.get("session_count")).strip()):
        raw["session_count"] = int(count.removesuffix(".0"))
    else:
        _displace(raw, "session_count", 1)
    _texts(raw, {"last_updated": ""})
    task = raw.get("current_task")
    raw["current_task"] = _record("current_task", 1, task, _TASK) if task else None
    for key in LISTS:
        raw[key] = repair_list(key, raw.get(key))
    _one_of(raw, "handoff_template", TEMPLATES, "full")
    return raw


def repair_list(key: str, raw: Any) -> list[Record]:
    if not isinstance(raw, list | None):
        raise refusal("state_not_list", name=key)
    fields = _FIELDS[key]
    return [_record(key, place, item, fields) for place, item in enumerate(raw or (), 1) if item is not None]


def _record(key: str, place: int, raw: Any, fields: dict[str, str]) -> Record:
    if isinstance(raw, str):
        numbered = {"id": fields["id"].replace("???", f"{place:03}")} if "id" in fields else {}
        raw = numbered | {"text" if "text" in fields else "title": raw}
    if not isinstance(raw, dict):
        raise refusal("state_not_record", name=key, place=place)
    _texts(raw, fields)
    if "started_at" in fields:
        _text_list(raw, "files_modified")
    elif "category" in fields:
        _issue(raw, resolved=key == "resolved_issues")
    return raw


def _issue(issue: Record, *, resolved: bool) -> None:
    prefix = _SEVERITY_PREFIX.match(issue["text"])
    _one_of(issue, "severity", SEVERITIES, prefix[1] if prefix else "P2")
    _text_list(issue, "tags")
    _text_list(issue, "related_files")
    if "unicode_tags" in issue:  # the copy that outlives a write by 1.1.6, which drops such tags
        _text_list(issue, "unicode_tags")
        issue["tags"] += [tag for tag in issue["unicode_tags"] if tag not in issue["tags"]]
    if resolved:
        issue["status"] = "resolved"
    else:
        _one_of(issue, "status", ("open", "deferred"), "open")


def _texts(record: Record, defaults: dict[str, str]) -> None:
    for field, default in defaults.items():
        if type(value := record.get(field)) is not str:
            record[field] = default if value is None else _as_text(value)


def _text_list(record: Record, field: str) -> None:
    value = record.get(field)
    items = value if isinstance(value, list) else [value]
    record[field] = [_as_text(item) for item in items if item not in (None, "")]


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _one_of(record: Record, field: str, allowed: Collection[str], default: str) -> None:
    if meant := _meant(str(record.get(field)), allowed):
        record[field] = meant
    else:
        _displace(record, field, default)


def _meant(value: str, allowed: Collection[str]) -> str | None:
    return value if value in allowed else next((one for one in allowed if fold(one) == fold(value)), None)


def _displace(record: Record, field: str, value: object) -> None:
    if record.get(field) not in (None, ""):
        record[f"invalid_{field}"] = record[field]
    record[field] = value
