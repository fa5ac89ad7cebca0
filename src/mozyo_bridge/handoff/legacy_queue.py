"""Notifications for tasks in a project's `.agent_handoff/tasks.json`, which is only ever read."""

from pathlib import Path
from typing import Any

import msgspec

from mozyo_bridge.actors import sending
from mozyo_bridge.core.anchor import tidy
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Label, Message, Options
from mozyo_bridge.core.pane import Roster
from mozyo_bridge.core.text import fold, one_line
from mozyo_bridge.handoff.panes import require_caller
from mozyo_bridge.host import files


class Wanted(msgspec.Struct, frozen=True):
    agent: str
    task_id: str
    issue: str
    type: str | None = None
    commit: str | None = None
    prompt: str | None = None


class _Queue(msgspec.Struct):
    tasks: list[Any] = []


def compose(roster: Roster, queue: Path, wanted: Wanted, options: Options) -> Message:
    issue = tidy("issue", wanted.issue)
    task = _find(queue, wanted, issue)
    caller = require_caller(roster)
    marker = one_line(f"{sending.header(caller)} [mozyo:notify:task={wanted.task_id}:issue={issue}]")
    if wanted.prompt:
        body = f"{wanted.prompt} commit={one_line(wanted.commit)}" if wanted.commit else wanted.prompt
    else:
        commit = wanted.commit or task.get("commit") or "-"
        body = one_line(
            f"Task {wanted.task_id} is ready for {wanted.agent}. Check the issue in Redmine before you act. "
            f"issue=#{issue} commit={commit} type={task.get('type') or '-'}."
        )
    return sending.compose(Label(wanted.agent, marker=marker), options, caller, body)


def _find(path: Path, wanted: Wanted, issue: str) -> dict[str, Any]:
    text = files.read_text(path).strip() if path.exists() else ""
    try:
        tasks = msgspec.json.decode(text or "{}", type=_Queue).tasks
    except msgspec.DecodeError as error:
        raise MozyoError(f'{path} is not a task queue ({error}); it must be {{"tasks": [...]}}') from None
    need = {"to": wanted.agent, "issue_id": issue, "type": wanted.type}
    matches = [
        task
        for task in tasks
        if isinstance(task, dict)
        and str(task.get("id")).strip() == wanted.task_id.strip()
        and fold(str(task.get("status"))) in ("pending", "claimed")
        and all(fold(str(task.get(key))).lstrip("#") == fold(value) for key, value in need.items() if value)
    ]
    if not matches:
        typed = f" of type {wanted.type}" if wanted.type else ""
        raise MozyoError(
            f"{path} has no pending task {wanted.task_id}{typed} for {wanted.agent} on issue {issue}; "
            "check its id, issue_id, to and status"
        )
    return max(matches, key=lambda task: str(task.get("created_at") or ""))
