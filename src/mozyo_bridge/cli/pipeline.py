"""`pipeline run`, `status`, `approve` and `cancel`."""

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json, Repo
from mozyo_bridge.core.run import State
from mozyo_bridge.team import members, pipelines

ACTIONS = ("review",)
"""Those that `supervise` hands to the supervisor."""


async def run(pipeline: str, title: str = "", /, *, repo: Repo = None, json: Json = False) -> None:
    """Start a run, which the supervisor takes through its steps.

    ```
    mozyo pipeline run review-loop "Add a login form"
    ```

    Parameters
    ----------
    pipeline
        `sequential`, `parallel`, `review-loop`, a name in .mozyo-bridge/pipelines/, or a file.
    title
        What the run is to do.
    """
    async with open_crew() as crew:
        plan = pipelines.load(pipeline, await members.project(crew, repo))
        _show(pipelines.start(crew, await members.current(crew, repo), plan, title, ACTIONS), json)


async def status(id: int | None = None, /, *, repo: Repo = None, json: Json = False) -> None:
    """Show the runs that go on, and the last ten that ended.

    Parameters
    ----------
    id
        Show only this run.
    """
    async with open_crew() as crew:
        found = pipelines.status(crew, await members.project(crew, repo), id)
    if json:
        front.print_json({"runs": found}, pretty=True)
        return
    for each in found:
        _show(each, json)
    if not found:
        print("no runs")


async def approve(
    id: int | None = None, /, *, gate: str | None = None, repo: Repo = None, json: Json = False
) -> None:
    """Let a run pass its gate. An agent cannot do this.

    Parameters
    ----------
    id
        The run, if several wait.
    gate
        The gate, if the run waits at several.
    """
    async with open_crew() as crew:
        _show(await pipelines.approve(crew, await members.project(crew, repo), id, gate), json)


async def cancel(id: int, /, *, repo: Repo = None, json: Json = False) -> None:
    """Stop a run and cancel its tasks. Its branch stays.

    Parameters
    ----------
    id
        The run.
    """
    async with open_crew() as crew:
        _show(pipelines.cancel(crew, await members.project(crew, repo), id), json)


def _show(run: pipelines.RunStatus, json: bool) -> None:
    if json:
        front.print_json(run, pretty=True)
        return
    front.print_row(f"run {run.id}", run.state, run.pipeline, run.branch, run.title)
    for step in run.steps:
        state = f"{step.state} (overdue)" if step.overdue else step.state
        task, round = step.task and f"task {step.task}", f"round {step.round}" if step.round else None
        detail = step.detail if step.state is State.WAITING else step.detail[:200]
        front.print_row(f"  {step.name}", state, round, step.agent, task, detail)
