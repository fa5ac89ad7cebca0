"""The tools that record, change and resolve issues."""

import re
from pathlib import PureWindowsPath

from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.pages import clip, page
from mozyo_bridge.relay.records import announce
from mozyo_bridge.relay.state import (
    MAX_TEXT,
    SEVERITIES,
    Record,
    author,
    check_path,
    check_text,
    choice,
    find,
    issue_text,
    next_id,
    now,
)
from mozyo_bridge.relay.words import refusal, say

MAX_ITEMS = 10


def record_issue(
    caller: Caller,
    message: str,
    severity: str = "P2",
    category: str = "general",
    tags: list[str] | None = None,
    related_files: list[str] | None = None,
) -> str:
    """Record a problem. severity: P0 (most urgent) to P3. related_files are relative paths."""
    check_text("message", message, required=True)
    fields = {
        "text": message,
        "severity": choice("severity", severity, SEVERITIES),
        "category": _category(category),
        "tags": _revised("tags", [], tags),
        "related_files": _revised("related_files", [], related_files),
        "status": "open",
    }
    with caller.project.edit() as state:
        issue: Record = {"id": next_id("issue", state["known_issues"], state["resolved_issues"]), **fields}
        issue |= {"added_at": now(), "added_by": author(caller, state)}
        _copy_unicode_tags(issue)
        state["known_issues"].append(issue)
    return announce(caller, state, "did_record_issue", f"[{issue['id']}][{issue['severity']}] {message}")


def update_issue(
    caller: Caller,
    issue_id: str,
    message: str | None = None,
    severity: str | None = None,
    category: str | None = None,
    tags: list[str] | None = None,
    add_tags: list[str] | None = None,
    remove_tags: list[str] | None = None,
    related_files: list[str] | None = None,
    add_related_files: list[str] | None = None,
    remove_related_files: list[str] | None = None,
    status: str | None = None,
) -> str:
    """Change an unresolved issue. status: open or deferred. Replace a list or add/remove, not both."""
    with caller.project.edit() as state:
        issue = find(state["known_issues"], issue_id, "issue_unknown")
        if message is not None:
            check_text("message", message, required=True)
            issue["text"] = message
        if severity is not None:
            issue["severity"] = choice("severity", severity, SEVERITIES)
        if category is not None:
            issue["category"] = _category(category)
        if status is not None:
            issue["status"] = choice("status", status, ("open", "deferred"))
        issue["tags"] = _revised("tags", issue["tags"], tags, add_tags, remove_tags)
        issue["related_files"] = _revised(
            "related_files", issue["related_files"], related_files, add_related_files, remove_related_files
        )
        _copy_unicode_tags(issue)
    reply = announce(caller, state, "did_update_issue", f"[{issue['id']}]")
    return f"{reply}\n{issue_line(issue)}"


def resolve_issue(caller: Caller, issue_id: str, note: str = "") -> str:
    """Resolve an issue, such as issue-001."""
    check_text("note", note)
    with caller.project.edit() as state:
        issue = find(state["known_issues"], issue_id, "issue_unknown")
        state["known_issues"].remove(issue)
        issue |= {"status": "resolved", "resolved_at": now(), "resolved_by": author(caller, state)}
        state["resolved_issues"].append(issue | ({"resolution_note": note} if note else {}))
    return announce(caller, state, "did_resolve_issue", f"[{issue['id']}] {issue_text(issue)}")


def list_resolved(caller: Caller, offset: int = 0) -> str:
    """List resolved issues, newest first."""
    issues = caller.project.read()["resolved_issues"][::-1]
    return "\n".join([say("resolved_title", count=len(issues)), *page(issues, _resolved_line, offset=offset)])


def issue_line(issue: Record) -> str:
    deferred = " [deferred]" * (issue["status"] == "deferred")
    head = f"- {SEVERITIES[issue['severity']]} [{issue['id']}][{issue['severity']}]{deferred}"
    about = [issue["category"]] * (issue["category"] != "general") + issue["tags"] + issue["related_files"]
    return f"{head} {clip(issue_text(issue), MAX_TEXT)}" + f" ({clip(', '.join(about), 800)})" * bool(about)


def _resolved_line(issue: Record) -> str:
    note = clip(str(issue.get("resolution_note") or ""), MAX_TEXT)
    return f"{issue_line(issue)}\n  {issue['resolved_at']} [{issue['resolved_by'].upper()}] {note}".rstrip()


def _category(category: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{0,50}", category):
        raise refusal("category_invalid")
    return category or "general"


def _revised(
    name: str,
    current: list[str],
    replacement: list[str] | None,
    added: list[str] | None = None,
    removed: list[str] | None = None,
) -> list[str]:
    if replacement is not None and (added or removed):
        raise refusal("list_replace_or_amend", name=name)
    given = replacement or added or []
    items = dict.fromkeys([*current, *given] if replacement is None else given)
    for item in removed or ():
        items.pop(item, None)
    if given and len(items) > MAX_ITEMS:
        raise refusal("list_too_long", name=name, limit=MAX_ITEMS)
    for item in given:
        (_check_tag if name == "tags" else _check_related_file)(item)
    return list(items)


def _check_tag(tag: str) -> None:
    if not re.fullmatch(r"[\w・-]{1,30}", tag):
        raise refusal("tag_invalid", tag=clip(tag, 40))


def _check_related_file(path: str) -> None:
    check_path("related_files", path)
    parsed = PureWindowsPath(path)  # which knows both kinds of slash
    if parsed.anchor or ".." in parsed.parts:
        raise refusal("related_file_outside", path=clip(path, 80))


def _copy_unicode_tags(issue: Record) -> None:
    """1.1.6 drops tags that are not ASCII but keeps unknown keys, so `repair` can put them back."""
    issue.pop("unicode_tags", None)
    if tags := [tag for tag in issue["tags"] if not tag.isascii()]:
        issue["unicode_tags"] = tags


TOOLS = (record_issue, update_issue, resolve_issue, list_resolved)
