"""The task queue in the store.

Every change is one transaction, or a part of the caller's. The `holder` column is set only while a task
is held, and its unique index is what keeps a member to one task. Only a full listing reads the tasks
that ended long ago.
"""

import builtins
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec import json, structs

from mozyo_bridge.core import task as rules
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.task import Hindrance, Mirror, Priority, Task, TaskStatus
from mozyo_bridge.core.text import MAX_BYTES, defuse, one_line
from mozyo_bridge.host.store import Store

RECENT = 50
_MAX_BYTES = MAX_BYTES // 4
"""A task must fit in a message, even if each of its bytes is a control character that takes three there."""
_DECODER = json.Decoder(Task)


class Tasks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(
        self,
        team: str,
        title: str,
        *,
        body: str = "",
        priority: str = Priority.P2,
        to: str | None = None,
        labels: Iterable[str] = (),
        after: Iterable[int] = (),
        key: str | None = None,
    ) -> Task:
        """Queue a task, or return the team's earlier one with this `key`."""
        if len((title + body).encode(errors="replace")) > _MAX_BYTES:
            raise MozyoError(
                "the task's text is larger than 256 kB; put it in a file and give the file's path"
            )
        if not (title := one_line(title).strip()):
            raise MozyoError("the task has no title; give one")
        urgency, now = Priority.parse(priority), _now()
        with self._store.transaction():
            if key and (earlier := self._where("team = ? AND key = ?", team, key)):
                return earlier[0]
            task = Task(
                id=self._store.run("SELECT coalesce(max(id), 0) + 1 FROM tasks")[0][0],
                team=team,
                title=title,
                created=now,
                body=defuse(body).strip(),
                priority=urgency,
                due=urgency.due(now),
                to=one_line(to or "").strip() or None,
                labels=tuple(dict.fromkeys(filter(None, (one_line(label).strip() for label in labels)))),
                after=tuple(self.get(id, team).id for id in dict.fromkeys(after)),
                key=key,
            )
            self._store.run(
                "INSERT INTO tasks (id, team, key, task) VALUES (?, ?, ?, ?)",
                *(task.id, team, key, json.encode(task)),
            )
        return task

    def get(self, id: int, team: str | None = None) -> Task:
        found = self._where("id = ?", id) if 0 < id < 2**63 else []
        if not found or team not in (None, found[0].team):
            raise MozyoError(f"this project has no task {id}; `mozyo task list` shows the ids")
        return found[0]

    def held_by(self, team: str, name: str) -> Task | None:
        return next(iter(self._where("team = ? AND holder = ?", team, name)), None)

    def open(self, team: str) -> builtins.list[Task]:
        """Those that are queued or held, the most urgent first."""
        tasks = self._where("team = ? AND ended IS NULL", team)
        return sorted(tasks, key=lambda task: (task.priority, task.id))

    def list(self, team: str, *, ended: int | None = RECENT) -> builtins.list[Task]:
        """The open tasks, then so many of the others (or all), the last to end first."""
        last = "team = ? AND ended IS NOT NULL ORDER BY ended DESC LIMIT ?"
        return self.open(team) + self._where(last, team, -1 if ended is None else ended)

    def hindrances(self, tasks: builtins.list[Task]) -> dict[int, Hindrance]:
        """Which of these are not ready, because of a task that they come after."""
        later = [task for task in tasks if task.after and task.open]
        known = {task.id: task.status for task in tasks}
        known |= {
            id: self.get(id).status for id in {id for task in later for id in task.after} - known.keys()
        }
        return rules.hindrances(later, known)

    def claim(self, id: int, name: str) -> Task | None:
        """Make a member the holder, if the task is still queued and the member still holds none."""
        with self._store.transaction():
            task = self.get(id)
            if task.status is not TaskStatus.QUEUED or self.held_by(task.team, name):
                return None
            return self.update(id, status=TaskStatus.ACTIVE, holder=name, turn=task.turn + 1)

    def release(self, id: int) -> Task:
        """Put a held task back in the queue."""
        return self.update(
            id, status=TaskStatus.QUEUED, holder=None, progress=None, told=None, interrupted=False
        )

    def finish(self, id: int, status: TaskStatus, detail: str = "") -> Task:
        return self.update(id, status=TaskStatus(status), detail=defuse(detail).strip(), ended=_now())

    def update(self, id: int, /, **changes: Any) -> Task:
        """Change an open task. One that has ended stays as it is."""
        with self._store.transaction():
            task = self.get(id)
            if task.open:
                task = structs.replace(task, **changes)
                holder, ended = task.holder if task.open else None, task.ended and task.ended.timestamp()
                self._store.run(
                    "UPDATE tasks SET holder = ?, ended = ?, task = ? WHERE id = ?",
                    *(holder, ended, json.encode(task), id),
                )
        return task

    def mirrors(self, team: str) -> builtins.list[Mirror]:
        rows = self._store.run("SELECT mirror FROM mirrors WHERE team = ?", team)
        return [json.decode(mirror, type=Mirror) for (mirror,) in rows]

    def put_mirror(self, team: str, mirror: Mirror) -> None:
        self._store.run("REPLACE INTO mirrors VALUES (?, ?, ?)", mirror.task, team, json.encode(mirror))

    def _where(self, clause: str, *values: object) -> builtins.list[Task]:
        rows = self._store.run(f"SELECT task FROM tasks WHERE {clause}", *values)
        return [_DECODER.decode(task) for (task,) in rows]


def _now() -> datetime:
    return datetime.now().astimezone()
