"""The text of HANDOFF.md.

Every value from the state goes through `_text`, so that none can add a heading, swallow the sections
after it, or close the comments that mark it as the user's.
"""

import json
import re
import time
from collections.abc import Callable
from pathlib import Path

from mozyo_bridge.core.text import defuse
from mozyo_bridge.relay.state import END_OF_INPUT, SEVERITIES, Record, State, issue_text
from mozyo_bridge.relay.words import say

_START_OF_INPUT = "<!-- USER INPUT -->"
_TAG = re.compile(r"<(?=!--|/?h[1-6]\b)", re.IGNORECASE)
# A heading, fence or HTML block, also within quotes and lists; or the underline of a heading.
_BLOCK = re.compile(r"^(?:[ \t>*+\-\d.)]*(?=#{1,6}(?:\s|$)|```|~~~|<)|[ \t>]*(?=[-=]+[ \t]*$))", re.MULTILINE)

Section = tuple[str, list[str]]


def render(state: State, root: Path, from_ai: str, to_ai: str) -> str:
    """The hand-over document in the state's template. It changes nothing."""
    template = state["handoff_template"]
    head = say(
        "doc_head",
        sender=from_ai.upper(),
        receiver=to_ai.upper(),
        date=time.strftime("%Y-%m-%d %H:%M:%S"),
        project=_line(state["project_name"]),
        mode=say(f"mode_{state['mode']}"),
        session=state["session_count"],
        template=template,
    )
    start = say("doc_start", path=json.dumps(str(root), ensure_ascii=False), sender=from_ai)
    sections = [*_sections(state, template), (say("doc_start_title", receiver=to_ai.upper()), [start])]
    bodies = ("\n".join([f"## {title}", "", *_or_none(lines)]) for title, lines in sections)
    return "\n\n---\n\n".join([head, *bodies]) + "\n"


def _sections(state: State, template: str) -> list[Section]:
    task = state["current_task"]
    issues = [_issue(issue) for issue in sorted(state["known_issues"], key=lambda issue: issue["severity"])]
    count = 3 if template == "minimal" else 10
    current = (say("doc_task_title"), _task(task) if task else [])
    notes = (say("doc_notes_title", count=count), _latest(state["notes"], count, _note, "doc_older_notes"))
    known = (say("doc_issues_title"), issues)
    if template == "minimal":
        return [current, notes, known]
    sections = [
        current,
        (say("doc_pending_title"), [_pending(each) for each in state["pending_tasks"]]),
        notes,
        (say("doc_decisions_title"), _latest(state["key_decisions"], 10, _decision, "doc_older_decisions")),
        known,
        (say("doc_completed_title"), [_done(each) for each in state["completed_tasks"][-5:]]),
        (say("doc_closed_title"), [_done(each) for each in state["completed_pending_tasks"][-5:]]),
    ]
    if template == "review":
        sections.append((say("doc_review_title"), [say("doc_review")]))
    if template == "debug":
        touched = [f"- `{_line(name)}`" for name in (task["files_modified"] if task else ())]
        body = say("doc_debug", files="\n".join(_or_none(touched)), issues="\n".join(_or_none(issues)))
        sections.append((say("doc_debug_title"), [body]))
    return sections


def _latest(records: list[Record], count: int, show: Callable[[Record], str], older_key: str) -> list[str]:
    older = [say(older_key, count=len(records) - count)] if len(records) > count else []
    return [*older, *map(show, records[-count:])]


def _or_none(lines: list[str]) -> list[str]:
    return lines or [say("doc_none")]


def _task(task: Record) -> list[str]:
    lines = [say("doc_task", id=_line(task["id"]), title=_user(task["title"]))]
    if task["description"]:
        lines.append(say("doc_task_details", details=_user(task["description"])))
    lines.append(say("doc_task_started", at=_line(task["started_at"][:16]), by=_who(task["started_by"])))
    if names := task["files_modified"]:
        lines += ["", say("doc_task_files"), *(f"- {_user(f'`{name}`')}" for name in names)]
    return lines


def _pending(task: Record) -> str:
    details = f" — {_user(task['description'])}" if task["description"] else ""
    return f"- [ ] `{_line(task['id'])}` {_user(task['title'])}{details}"


def _note(note: Record) -> str:
    return f"- `{_line(note['timestamp'][:16])}` ({_who(note['ai'])}) {_user(note['text'])}"


def _decision(decision: Record) -> str:
    title = f"### {_START_OF_INPUT}{_line(decision['title'])}{END_OF_INPUT}"
    byline = f"*{_line(decision['timestamp'][:10])}  by {_who(decision['ai'])}*"
    return "\n".join([title, byline, "", _START_OF_INPUT, _text(decision["content"]), END_OF_INPUT, ""])


def _issue(issue: Record) -> str:
    label = f"{SEVERITIES[issue['severity']]} [{_line(issue['id'])}][{issue['severity']}]"
    deferred = " [deferred]" if issue["status"] == "deferred" else ""
    tags = f" ({_line(', '.join(issue['tags']))})" if issue["tags"] else ""
    return f"- {label}{deferred} {_user(issue_text(issue))}{tags}"


def _done(task: Record) -> str:
    return f"- ✅ `{_line(task['id'])}` {_user(task['title'])} ({_line(task['completed_at'][:10])})"


def _who(ai: str) -> str:
    return _line(ai.upper())


def _user(value: str) -> str:
    """Further lines are indented, to stay within their list item."""
    return _START_OF_INPUT + _text(value).replace("\n", "\n  ") + END_OF_INPUT


def _line(value: str) -> str:
    return _text(value).replace("\n", " ")


def _text(value: str) -> str:
    lines = "\n".join(defuse(value).splitlines())
    return _BLOCK.sub(r"\g<0>\\", _TAG.sub("&lt;", lines))
