"""The tools that say where a project stands and how it got there."""

import re
from collections.abc import Callable
from operator import attrgetter, itemgetter

from msgspec import Struct

from mozyo_bridge.core.text import fold
from mozyo_bridge.relay import git
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.issues import issue_line
from mozyo_bridge.relay.pages import BUDGET, clip, page
from mozyo_bridge.relay.records import MANY_NOTES, named
from mozyo_bridge.relay.state import AIS, MAX_TEXT, Record, State, choice
from mozyo_bridge.relay.words import refusal, say

SECTIONS = ("files", "pending", "notes", "decisions", "issues")
_SHARES = {"files": 1000, "pending": 2500, "notes": 4200, "decisions": 3000, "issues": 4000}
_SOME_NOTES = 200

# For each kind of event: the list that it comes from, and the fields with its time and its actor.
_EVENTS = {
    "note": ("notes", "timestamp", "ai"),
    "decision": ("key_decisions", "timestamp", "ai"),
    "issue": ("known_issues", "added_at", "added_by"),
    "issue_resolved": ("resolved_issues", "resolved_at", "resolved_by"),
    "task_done": ("completed_tasks", "completed_at", "completed_by"),
    "task": ("current_task", "started_at", "started_by"),
    "pending": ("pending_tasks", "added_at", "added_by"),
    "pending_done": ("completed_pending_tasks", "completed_at", "completed_by"),
}
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)


class Event(Struct, frozen=True):
    at: str
    kind: str
    by: str
    record: Record


def status(caller: Caller, calling_ai: str = "", section: str = "", offset: int = 0) -> str:
    """Where the project stands; read it first. section pages files, pending, notes, decisions or issues."""
    state = caller.project.read()
    if section:
        return "\n".join(_section(state, choice("section", section, SECTIONS), offset, whole=True))
    lines = []
    if (ai := fold(calling_ai)) in AIS and ai != state["current_ai"]:
        lines += [say("status_not_your_turn", ai=ai.upper(), current=state["current_ai"].upper()), ""]
    lines += [_headline(state), say("status_path", path=caller.project.root), _updated(state)]
    if head := git.head(caller.project.root):
        lines.append(f"Git: {head.branch} {clip(head.commit, 200)}".rstrip())
    lines += ["", _task(state)]
    if (task := state["current_task"]) and task["description"]:
        lines.append(f"  {clip(task['description'], MAX_TEXT)}")
    for name in SECTIONS if task else SECTIONS[1:]:
        lines += ["", *_section(state, name, 0, whole=False)]
    if (count := len(state["notes"])) >= _SOME_NOTES:
        lines += ["", say("notes_too_many" if count >= MANY_NOTES else "notes_many", count=count)]
    return "\n".join(lines)


def summary(caller: Caller) -> str:
    """The status in four lines."""
    state = caller.project.read()
    counts = say("status_counts", pending=len(state["pending_tasks"]), issues=len(state["known_issues"]))
    return "\n".join((_headline(state), _task(state), counts, _updated(state)))


def timeline(
    caller: Caller, limit: int = 20, since: str = "", actor: str = "", event_type: str = "", offset: int = 0
) -> str:
    """Events, newest first. since: YYYY-MM-DD. actor: claude or codex.
    event_type: note, decision, issue, issue_resolved, task, task_done, pending or pending_done."""
    found = events(caller, since, actor, event_type)
    lines = page(found, _event_line, offset=offset, limit=limit)
    return "\n".join([say("timeline_title", count=len(found)), *lines])


def events(caller: Caller, since: str, actor: str, event_type: str) -> list[Event]:
    if since and not _DATE.match(since):
        raise refusal("since_invalid", value=clip(since, 40))
    since, actor = since.strip().replace(" ", "T"), actor and choice("actor", actor, (*AIS, "unknown"))
    state, found = caller.project.read(), []
    for kind in [choice("event_type", event_type, _EVENTS)] if event_type else _EVENTS:
        key, when, who = _EVENTS[kind]
        for record in filter(None, [state[key]] if kind == "task" else state[key]):
            at = record[when] if record[when][:1].isdigit() else ""
            by = str(record.get(who) or record.get("started_by"))
            if at >= since and (not actor or actor == by.lower()):
                found.append(Event(at, kind, by, record))
    return sorted(found, key=attrgetter("at"))[::-1]


def _headline(state: State) -> str:
    name, ai, mode = clip(state["project_name"], 200), state["current_ai"].upper(), state["mode"]
    return say("status_headline", name=name, ai=ai, mode=say(f"mode_{mode}"), session=state["session_count"])


def _updated(state: State) -> str:
    return say("status_updated", time=clip(state["last_updated"], 40))


def _task(state: State) -> str:
    task = state["current_task"]
    return say("status_task", task=clip(named(task), 500) if task else say("page_empty"))


def _section(state: State, name: str, offset: int, *, whole: bool) -> list[str]:
    """What matters most comes first. In the overview, each section has a share of the reply."""

    def shown(text: str, length: int) -> str:
        return clip(text, MAX_TEXT if whole else length)

    def pending(task: Record) -> str:
        details = f": {shown(task['description'], 100)}" if task["description"] else ""
        return f"- {shown(named(task), 200)}{details}"

    def note(note: Record) -> str:
        return f"- {_signed(note)} {shown(note['text'], 750)}"

    def decision(decision: Record) -> str:
        return f"- {_signed(decision)} {shown(decision['title'], 200)}: {shown(decision['content'], 100)}"

    sections: dict[str, tuple[list[Record], Callable[[Record], str]]] = {
        "files": ((state["current_task"] or {}).get("files_modified", []), "- {}".format),
        "pending": (state["pending_tasks"], pending),
        "notes": (state["notes"][::-1] if name == "notes" else [], note),
        "decisions": (state["key_decisions"][::-1], decision),
        "issues": (sorted(state["known_issues"], key=itemgetter("severity")), issue_line),
    }
    items, line = sections[name]
    limit, budget = 5 if name == "notes" and not whole else 100, BUDGET if whole else _SHARES[name]
    lines = page(items, line, offset=offset, limit=limit, budget=budget, call=f'section="{name}", ')
    return [say(f"status_{name}", count=len(items)), *lines]


def _signed(record: Record) -> str:
    return f"{_minute(record['timestamp'])} [{record['ai'].upper()}]"


def _event_line(event: Event) -> str:
    record = event.record
    label = f"[{record['id']}] " if "id" in record else ""
    label += str(record.get("title") or record.get("text", ""))
    return f"- {_minute(event.at)} {event.kind} [{event.by.upper()}] {clip(label, 100)}"


def _minute(timestamp: str) -> str:
    return timestamp[:16].replace("T", " ") or "?"


TOOLS = (status, summary, timeline)
