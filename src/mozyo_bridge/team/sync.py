"""Mirroring tasks to and from GitHub issues.

GitHub takes no idempotency key. So a new issue's body ends with a token that is stored before the request
is made, and while the fate of that request is in doubt we look for the token and do not ask again.
Strangers write issues: only one that a maintainer has labelled becomes a task, with the text it has then.
"""

import os
import time
from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.task import PRIORITIES, Mirror, Priority, Task, TaskStatus
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import config, gh
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.host.trackers.board import Board, Issue
from mozyo_bridge.host.trackers.tracker import Refused, Unanswered
from mozyo_bridge.team import backlog, members

DOUBT = 60.0
"""How long a request that got no answer may still take effect."""
_CLOCK_SKEW = 86400
_BODY = gh.MAX_BODY - 512
"""Leaves room for the token in an issue, and for the title in a task."""
_CLOSED_AS = {TaskStatus.DONE: "completed", TaskStatus.CANCELLED: "not_planned"}


class Change(Struct, frozen=True):
    task: int
    issue: int | None
    change: Literal["imported", "exported", "unconfirmed", "issue_closed", "task_closed"]


async def sync(crew: Crew, label: str = "mozyo", repo: str | None = None) -> list[Change]:
    if not (label := label.strip()) or "," in label:
        raise MozyoError("--label takes the name of one label")
    root = await members.project(crew, repo)
    board = Board(root)
    with Lock(crew.home, "sync", root) as lock:
        await lock.wait_taken()
        return await _Sync(crew, root, board, await board.name_of_repository(), label).run()


class _Sync:
    def __init__(self, crew: Crew, root: str, board: Board, repository: str, label: str) -> None:
        self._crew, self._root, self._board, self._repository = crew, root, board, repository
        self._label, self._tasks = label, Tasks(crew.store)
        self._mirrors = {mirror.task: mirror for mirror in self._tasks.mirrors(root)}
        self._changes: list[Change] = []

    async def run(self) -> list[Change]:
        labelled = {issue.number: issue for issue in await self._board.issues(labels=self._label)}
        await self._follow_renames()
        await self._find_doubtful()
        known = {mirror.issue for mirror in self._here()}
        for number in sorted(labelled.keys() - known):
            self._import(labelled[number])
        for mirror in self._here():
            if mirror.issue and not mirror.settled:
                await self._settle(
                    mirror, labelled.get(mirror.issue) or await self._board.issue(mirror.issue)
                )
        for task in self._tasks.open(self._root):
            earlier = self._mirrors.get(task.id)
            if task.key or (earlier and earlier.issue):  # A pipeline's steps have keys, and stay here.
                continue
            if earlier and time.time() < earlier.asked + DOUBT:
                self._changes.append(Change(task.id, None, "unconfirmed"))
            else:
                await self._export(task, earlier.token if earlier else os.urandom(8).hex())
        return self._changes

    async def _follow_renames(self) -> None:
        for name in {mirror.repository for mirror in self._mirrors.values()} - {self._repository}:
            if await self._board.was_named(name):
                for mirror in [mirror for mirror in self._mirrors.values() if mirror.repository == name]:
                    self._keep(structs.replace(mirror, repository=self._repository))

    async def _find_doubtful(self) -> None:
        if not (doubtful := [mirror for mirror in self._here() if not (mirror.issue or mirror.settled)]):
            return
        # Not by label: GitHub drops the labels of an author who may not set them.
        since = datetime.fromtimestamp(min(mirror.asked for mirror in doubtful) - _CLOCK_SKEW, UTC)
        issues = await self._board.issues(state="all", since=f"{since:%FT%TZ}")
        for mirror in doubtful:
            if found := next((issue for issue in issues if _tag(mirror.token) in (issue.body or "")), None):
                self._keep(structs.replace(mirror, issue=found.number))
                self._changes.append(Change(mirror.task, found.number, "exported"))
            elif not self._tasks.get(mirror.task).open and time.time() > mirror.asked + DOUBT:
                self._keep(structs.replace(mirror, settled=True))

    def _import(self, issue: Issue) -> None:
        names = [label.name for label in issue.labels if fold(label.name) != fold(self._label)]
        priorities = [PRIORITIES[fold(name)] for name in names if fold(name) in PRIORITIES]
        with self._crew.store.transaction():
            task = self._tasks.add(
                self._root,
                f"#{issue.number} {issue.title}",
                body=(issue.body or "")[:_BODY],
                priority=min(priorities, default=Priority.P2),
                labels=[name for name in names if fold(name) not in PRIORITIES],
            )
            self._keep(Mirror(task.id, self._repository, issue.number))
        self._changes.append(Change(task.id, issue.number, "imported"))

    async def _settle(self, mirror: Mirror, issue: Issue | None) -> None:
        """If one of the two has ended, end the other. A failed task leaves its issue open."""
        task = self._tasks.get(mirror.task)
        if task.open and (issue is None or issue.state == "closed"):
            done = issue and issue.state_reason in (None, "completed")
            status = TaskStatus.DONE if done else TaskStatus.CANCELLED
            task = self._tasks.finish(task.id, status, f"#{mirror.issue} was closed on GitHub")
            self._changes.append(Change(task.id, mirror.issue, "task_closed"))
            await backlog.call_off(self._crew, task, "was closed on GitHub")
        elif issue and issue.state == "open" and task.status in _CLOSED_AS:
            await self._board.close(issue, _CLOSED_AS[task.status])
            self._changes.append(Change(task.id, mirror.issue, "issue_closed"))
        if not task.open:
            self._keep(structs.replace(mirror, settled=True))

    async def _export(self, task: Task, token: str) -> None:
        title, body = config.redact(task.title)[: gh.MAX_TITLE], config.redact(task.body)[:_BODY]
        names = (self._label, task.priority.label, *task.labels)
        labels = [config.redact(name)[: gh.MAX_LABEL].strip() for name in names]
        mirror = self._keep(Mirror(task.id, self._repository, token=token, asked=time.time()))
        try:
            issue = await self._board.create(title, f"{body}\n\n{_tag(token)}".lstrip(), labels)
        except Refused:
            self._keep(structs.replace(mirror, asked=mirror.asked - DOUBT))
            raise
        except Unanswered as error:
            raise Unanswered(
                f"{error}, so task {task.id}'s issue may yet appear; sync again, which looks for it first"
            ) from None
        self._keep(structs.replace(mirror, issue=issue.number))
        self._changes.append(Change(task.id, issue.number, "exported"))

    def _here(self) -> list[Mirror]:
        return [mirror for mirror in self._mirrors.values() if mirror.repository == self._repository]

    def _keep(self, mirror: Mirror) -> Mirror:
        self._tasks.put_mirror(self._root, mirror)
        self._mirrors[mirror.task] = mirror
        return mirror


def _tag(token: str) -> str:
    return f"<!-- mozyo task {token} -->"
