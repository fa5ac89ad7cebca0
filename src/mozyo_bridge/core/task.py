"""Tasks, the reports that move them, and who may take which."""

from collections.abc import Iterable, Mapping
from datetime import datetime, time, timedelta
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Address
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.core.text import fold


class Priority(StrEnum):
    """The more urgent sorts first."""

    P0 = "P0"
    P1 = "P1"
    P2 = "P2"
    P3 = "P3"

    @property
    def label(self) -> str:
        return {"P0": "P0-Critical", "P1": "P1-High", "P2": "P2-Medium", "P3": "P3-Low"}[self]

    @classmethod
    def parse(cls, text: str) -> "Priority":
        if priority := PRIORITIES.get(fold(text)):
            return priority
        raise MozyoError(f"{text!r} is not a priority; use {', '.join(each.label for each in cls)}")

    def due(self, now: datetime) -> datetime | None:
        midnight = datetime.combine(now.date() + timedelta(days=1), time()).astimezone()
        return {"P0": now, "P1": now + timedelta(hours=1), "P2": midnight, "P3": None}[self]


PRIORITIES = {fold(name): each for each in Priority for name in (each, each.label)}


class TaskStatus(StrEnum):
    QUEUED = "queued"
    ACTIVE = "active"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Progress(StrEnum):
    """What a report says."""

    STARTED = "Started"
    WORKING = "Working"
    COMPLETE = "Complete"
    ERROR = "Error"
    WAITING = "Waiting"
    BLOCKED = "Blocked"

    @classmethod
    def parse(cls, text: str) -> "Progress":
        words = dict(zip(cls, ("開始", "進行中", "完了", "エラー", "待機", "ブロック"), strict=True))
        for progress, japanese in words.items():
            if fold(text) in (fold(progress), japanese):
                return progress
        known = ", ".join(f"{progress} ({japanese})" for progress, japanese in words.items())
        raise MozyoError(f"{text!r} is not a status; use {known}")


ENDINGS = {Progress.COMPLETE: TaskStatus.DONE, Progress.ERROR: TaskStatus.FAILED}

Hindrance = Literal["waiting", "blocked"]


class Task(Struct, frozen=True):
    id: int
    team: str
    title: str
    created: datetime
    body: str = ""
    priority: Priority = Priority.P2
    due: datetime | None = None
    to: str | None = None
    """A member's name, or a role."""
    labels: tuple[str, ...] = ()
    after: tuple[int, ...] = ()
    key: str | None = None
    status: TaskStatus = TaskStatus.QUEUED
    holder: str | None = None
    """Once the task has ended, whoever held it then."""
    progress: Progress | None = None
    detail: str = ""
    """The text of the last report."""
    ended: datetime | None = None
    turn: int = 0
    """Counts the times that someone had to be told to take it up."""
    told: Address | None = None
    """The process that was last told. A holder that has been restarted since is another."""
    interrupted: bool = False
    """A usage limit has stopped its holder, who must be told to go on."""

    @property
    def open(self) -> bool:
        return self.status in (TaskStatus.QUEUED, TaskStatus.ACTIVE)

    @property
    def overdue(self) -> bool:
        return self.open and self.due is not None and self.due.timestamp() < datetime.now().timestamp()


class Mirror(Struct, frozen=True):
    """The tie between a task and a GitHub issue."""

    task: int
    repository: str
    issue: int | None = None
    """None while it is not known whether the issue that was `asked` for, with `token` in it, was made."""
    token: str = ""
    asked: float = 0.0
    settled: bool = False
    """The task has ended, and the issue needs nothing more."""


def hindrances(tasks: Iterable[Task], earlier: Mapping[int, TaskStatus]) -> dict[int, Hindrance]:
    """The queued tasks that are not ready. `earlier` has the status of each task that one comes after."""
    found: dict[int, Hindrance] = {}
    # A task can only come after an older one, so one pass sees a blockage through a whole chain.
    for task in sorted(tasks, key=lambda task: task.id):
        unmet = [id for id in task.after if earlier[id] is not TaskStatus.DONE]
        if unmet and task.status is TaskStatus.QUEUED:
            lost = (TaskStatus.FAILED, TaskStatus.CANCELLED)
            hopeless = any(earlier[id] in lost or found.get(id) == "blocked" for id in unmet)
            found[task.id] = "blocked" if hopeless else "waiting"
    return found


def may_take(team: Team, member: Member, to: str | None) -> bool:
    """Whether a task that is addressed `to` is for this member."""
    return fold(to) in (fold(member.name), fold(member.role)) if to else member.name != team.conductor


def pair(team: Team, ready: Iterable[Task], members: Iterable[Member]) -> list[tuple[Task, Member]]:
    """Give each task, in order, the first of the members left that may take it."""
    left, pairs = list(members), []
    unwanted: set[str | None] = set()
    for task in ready:
        if task.to in unwanted:
            continue
        if member := next((member for member in left if may_take(team, member, task.to)), None):
            left.remove(member)
            pairs.append((task, member))
        else:
            unwanted.add(task.to)
    return pairs
