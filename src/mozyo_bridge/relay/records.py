"""The tools that record tasks, notes, decisions and the mode."""

from mozyo_bridge.relay import sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.pages import clip
from mozyo_bridge.relay.state import (
    MODES,
    Record,
    State,
    author,
    check_path,
    check_text,
    choice,
    find,
    new_note,
    next_id,
    now,
)
from mozyo_bridge.relay.words import refusal, say

MANY_NOTES = 300


def set_task(caller: Caller, title: str, description: str = "") -> str:
    """Start a task. A running one is filed as completed."""
    check_text("title", title, required=True)
    check_text("description", description)
    with caller.project.edit() as state:
        if running := state["current_task"]:
            state["completed_tasks"].append(running | {"completed_at": now()})
        task = state["current_task"] = {
            "id": next_id("task", state["completed_tasks"]),
            "title": title,
            "description": description,
            "started_at": now(),
            "started_by": author(caller, state),
            "files_modified": [],
        }
    reply = announce(caller, state, "did_start_task", named(task))
    return f"{reply}\n{say('did_complete_task')}: {named(running)}" if running else reply


def complete_task(caller: Caller, note: str = "") -> str:
    """Complete the current task."""
    check_text("note", note)
    with caller.project.edit() as state:
        task = _current_task(state)
        state["completed_tasks"].append(_completed(task, author(caller, state), note))
        state["current_task"] = None
    return announce(caller, state, "did_complete_task", named(task))


def record_file(caller: Caller, file_path: str) -> str:
    """Add a changed file to the current task."""
    check_path("file_path", file_path)
    with caller.project.edit() as state:
        files = _current_task(state)["files_modified"]
        if file_path in files:
            return say("file_known", path=file_path)
        files.append(file_path)
    return announce(caller, state, "did_record_file", file_path)


def add_note(caller: Caller, message: str) -> str:
    """Note progress or a finding for the other agent (up to 2,000 characters)."""
    check_text("message", message, required=True)
    with caller.project.edit() as state:
        state["notes"].append(new_note(author(caller, state), message))
    reply, count = announce(caller, state, "did_add_note", message), len(state["notes"])
    return f"{reply}\n{say('notes_too_many', count=count)}" if count >= MANY_NOTES else reply


def record_decision(caller: Caller, title: str, content: str) -> str:
    """Record a decision and its reasons."""
    check_text("title", title, required=True)
    check_text("content", content)
    with caller.project.edit() as state:
        decision = {"timestamp": now(), "ai": author(caller, state), "title": title, "content": content}
        state["key_decisions"].append(decision)
    return announce(caller, state, "did_record_decision", title)


def change_mode(caller: Caller, mode: str) -> str:
    """Set the mode: plan, implement, review or debug."""
    mode = choice("mode", mode, MODES)
    with caller.project.edit() as state:
        old, state["mode"] = state["mode"], mode
    sessions.log(caller.project, state["current_ai"], "did_change_mode", f"{old} → {mode}")
    return f"{say('did_change_mode')}: {say(f'mode_{old}')} → {say(f'mode_{mode}')}"


def add_pending_task(caller: Caller, title: str, description: str = "") -> str:
    """Add a task for later."""
    check_text("title", title, required=True)
    check_text("description", description)
    with caller.project.edit() as state:
        task = {
            "id": next_id("pending", state["pending_tasks"], state["completed_pending_tasks"]),
            "title": title,
            "description": description,
            "added_at": now(),
            "added_by": author(caller, state),
        }
        state["pending_tasks"].append(task)
    return announce(caller, state, "did_add_pending", named(task))


def close_pending_task(caller: Caller, task_id: str, note: str = "") -> str:
    """Complete a pending task, such as pending-001."""
    check_text("note", note)
    with caller.project.edit() as state:
        task = find(state["pending_tasks"], task_id, "pending_unknown")
        state["pending_tasks"].remove(task)
        state["completed_pending_tasks"].append(_completed(task, author(caller, state), note))
    return announce(caller, state, "did_close_pending", named(task))


def announce(caller: Caller, state: State, label: str, detail: str) -> str:
    """Put a saved change in the session's log, and return the reply."""
    sessions.log(caller.project, state["current_ai"], label, detail)
    return f"{say(label)}: {clip(detail, 200)}"


def named(task: Record) -> str:
    return f"[{task['id']}] {task['title']}"


def _current_task(state: State) -> Record:
    task: Record | None = state["current_task"]
    if task is None:
        raise refusal("task_none")
    return task


def _completed(task: Record, by: str, note: str) -> Record:
    return task | {"completed_at": now(), "completed_by": by} | ({"completion_note": note} if note else {})


TOOLS = (
    set_task,
    complete_task,
    record_file,
    add_note,
    record_decision,
    change_mode,
    add_pending_task,
    close_pending_task,
)
