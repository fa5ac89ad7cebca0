"""The task queue, as people and agents add to it, read it and end its tasks."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.task import Priority, Progress, Task, TaskStatus
from mozyo_bridge.core.text import check_size, fold
from mozyo_bridge.host.tasks import RECENT, Tasks
from mozyo_bridge.team import members, reports


class Listed(Struct, frozen=True):
    """A task as it is shown."""

    id: int
    title: str
    body: str
    priority: Priority
    status: str
    """A queued task that is not ready is `waiting`, or `blocked` if it never will be."""
    overdue: bool
    to: str | None
    holder: str | None
    labels: tuple[str, ...]
    after: tuple[int, ...]
    progress: Progress | None
    detail: str
    created: datetime
    due: datetime | None
    ended: datetime | None


async def add(
    crew: Crew,
    title: str,
    *,
    body: str = "",
    priority: str = Priority.P2,
    to: str | None = None,
    labels: Iterable[str] = (),
    after: Iterable[int] = (),
    repo: str | None = None,
) -> Listed:
    root = await members.project(crew, repo)
    if to and (team := crew.teams.get(root)) and team.up:
        agents = [member for member in crew.teams.members(root) if member.kind in crew.profiles]
        known = sorted({name for member in agents for name in (member.name, member.role) if name})
        if fold(to) not in map(fold, known):
            raise MozyoError(f"the team has no agent or role {to!r}; it has {', '.join(known)}")
    task = Tasks(crew.store).add(root, title, body=body, priority=priority, to=to, labels=labels, after=after)
    return _shown(crew, task)


def listing(crew: Crew, root: str, *, everything: bool = False) -> list[Listed]:
    """The open tasks, most urgent first, and then those that ended last."""
    tasks = Tasks(crew.store)
    found = tasks.list(root, ended=None if everything else RECENT) if crew.store.exists else []
    hindered = tasks.hindrances(found)
    return [_listed(task, hindered.get(task.id)) for task in found]


async def show(crew: Crew, id: int, repo: str | None = None) -> Listed:
    return _shown(crew, Tasks(crew.store).get(id, await members.project(crew, repo)))


async def end(crew: Crew, id: int, status: TaskStatus, detail: str = "", repo: str | None = None) -> Listed:
    """A person or the conductor may end any task; another member, only its own."""
    check_size(detail)
    tasks, me, root = Tasks(crew.store), await members.whoami(crew), await members.project(crew, repo)
    conducts = me and (team := crew.teams.get(root)) and (me.team, me.name) == (root, team.conductor)
    with crew.store.transaction():
        task = tasks.get(id, root)
        if task.status is status:
            return _listed(task)
        if not task.open:
            raise MozyoError(f"task {id} is {task.status} already; add a new one with `mozyo task add`")
        if me and not conducts:
            reports.check_holder(task, me)
        task = tasks.finish(id, status, detail or task.detail)
    if status is not TaskStatus.DONE and not (me and me.name == task.holder):
        await call_off(crew, task, f"is {status}")
    return _listed(task)


async def call_off(crew: Crew, task: Task, what: str) -> None:
    """Tell the member that held the task to stop."""
    with suppress(MozyoError):  # It has left the team, or its server is gone.
        if task.holder:
            member = members.named(crew, task.team, task.holder)
            await members.tell(
                crew, member, f"[mozyo:stop:{task.id}]", f"Task {task.id} {what}. Stop work on it."
            )


def _shown(crew: Crew, task: Task) -> Listed:
    tasks = Tasks(crew.store)
    return _listed(task, tasks.hindrances(tasks.open(task.team)).get(task.id) if task.after else None)


def _listed(task: Task, hindrance: str | None = None) -> Listed:
    fields = {name: getattr(task, name) for name in Listed.__struct_fields__}
    return structs.replace(Listed(**fields), status=hindrance or task.status)
