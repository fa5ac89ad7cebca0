"""`task`."""

from typing import Annotated

from cyclopts import Parameter
from msgspec import structs

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json, Repo, Text
from mozyo_bridge.core.task import TaskStatus
from mozyo_bridge.team import backlog, members

Id = Annotated[int, Parameter(help="The task's id.")]
Detail = Annotated[Text, Parameter(help="What there is to say about it.")]


async def add(
    title: str,
    /,
    *,
    body: Text = "",
    priority: str = "P2",
    to: str | None = None,
    label: list[str] | None = None,
    after: list[int] | None = None,
    repo: Repo = None,
    json: Json = False,
) -> None:
    """Queue a task and print its id.

    ```
    mozyo task add "Add a login form" --priority P1 --to codegen
    ```

    Parameters
    ----------
    title
        What is to be done, in a line.
    body
        The rest of what the agent is told.
    priority
        P0-Critical is due at once, P1-High in an hour, P2-Medium today, P3-Low whenever.
    to
        The agent or the role that is to do it. By default, any agent but the conductor.
    label
        A label. May be repeated.
    after
        A task that must be done first. May be repeated.
    """
    async with open_crew() as crew:
        task = await backlog.add(
            crew, title, body=body, priority=priority, to=to, labels=label or (), after=after or (), repo=repo
        )
    if json:
        front.print_json(task, pretty=True)
    else:
        print(task.id)


async def list_tasks(*, all: bool = False, repo: Repo = None, json: Json = False) -> None:
    """List the open tasks, most urgent first, and then the last 50 that ended.

    Parameters
    ----------
    all
        List every task that has ended.
    """
    async with open_crew() as crew:
        tasks = backlog.listing(crew, await members.project(crew, repo), everything=all)
    if json:
        front.print_json(tasks, pretty=True)
    elif tasks:
        rows = [(t.id, t.priority, t.status, _due(t), t.holder or t.to, t.title[:120]) for t in tasks]
        front.print_table("ID PRIORITY STATUS DUE AGENT TITLE", rows)
    else:
        print("no tasks")


async def show(id: Id, /, *, repo: Repo = None, json: Json = False) -> None:
    async with open_crew() as crew:
        task = await backlog.show(crew, id, repo)
    if json:
        front.print_json(task, pretty=True)
        return
    fields = structs.asdict(task) | {
        "priority": task.priority.label,
        "overdue": task.overdue and "yes",
        "labels": ", ".join(task.labels),
        "after": ", ".join(map(str, task.after)),
        **{name: f"{at:%F %R}" for name in ("created", "due", "ended") if (at := getattr(task, name))},
    }
    for name, value in fields.items():
        if value:
            print(f"{name}: {value}".replace("\n", "\n  "))


async def done(id: Id, detail: Detail = "", /, *, repo: Repo = None, json: Json = False) -> None:
    await _end(id, TaskStatus.DONE, detail, repo, json)


async def fail(id: Id, detail: Detail = "", /, *, repo: Repo = None, json: Json = False) -> None:
    await _end(id, TaskStatus.FAILED, detail, repo, json)


async def cancel(id: Id, detail: Detail = "", /, *, repo: Repo = None, json: Json = False) -> None:
    await _end(id, TaskStatus.CANCELLED, detail, repo, json)


async def sync(*, label: str = "mozyo", repo: Repo = None, json: Json = False) -> None:
    """Mirror tasks to and from the issues of this project's GitHub repository, through `gh`.

    Parameters
    ----------
    label
        Only issues with this label become tasks, and new issues get it.
    """
    from mozyo_bridge.team import sync

    async with open_crew() as crew:
        changes = await sync.sync(crew, label, repo)
    if json:
        front.print_json(changes, pretty=True)
    elif changes:
        front.print_table("TASK ISSUE CHANGE", map(structs.astuple, changes))
    else:
        print("nothing to do")


async def _end(id: int, status: TaskStatus, detail: str, repo: str | None, json: bool) -> None:
    async with open_crew() as crew:
        task = await backlog.end(crew, id, status, detail, repo)
    if json:
        front.print_json(task, pretty=True)
    else:
        print(f"{task.status}: {task.id}")


def _due(task: backlog.Listed) -> str | None:
    return "overdue" if task.overdue else f"{task.due:%F %R}" if task.due and not task.ended else None
