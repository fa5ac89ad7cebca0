"""What people do with pipelines: start a run, look at it, pass its gate or stop it."""

from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core import pipeline
from mozyo_bridge.core import run as rules
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pipeline import Pipeline
from mozyo_bridge.core.run import Event, Run, State
from mozyo_bridge.core.team import Team
from mozyo_bridge.core.text import MAX_BYTES, fold, one_line
from mozyo_bridge.host import files, paths
from mozyo_bridge.host.runs import Runs
from mozyo_bridge.team import runs

_MAX_TITLE = 2000
_RECENT = 10


class StepStatus(Struct, frozen=True):
    name: str
    state: State
    round: int
    agent: str | None
    task: int | None
    overdue: bool
    detail: str
    """Its last report, or a waiting gate's question."""


class RunStatus(Struct, frozen=True):
    id: int
    pipeline: str
    title: str
    branch: str
    state: State
    steps: list[StepStatus]


def load(name: str, root: str) -> Pipeline:
    """A pipeline of the project's, a preset, or a file. It can only send text, so it needs no trust."""
    named = files.tomls(paths.PRESETS / "pipelines", Path(root, ".mozyo-bridge/pipelines"))
    path = named.get(fold(name), paths.absolute(name))
    if not path.is_file():
        raise MozyoError(f"there is no pipeline {name!r}; give a file's path, or one of {', '.join(named)}")
    if path.stat().st_size > MAX_BYTES:
        raise MozyoError(f"{path} is larger than 1 MB; put long texts in files that the steps point to")
    return pipeline.parse(files.read_toml(path), str(path))


def start(crew: Crew, team: Team, plan: Pipeline, title: str, actions: Collection[str] = ()) -> RunStatus:
    """`actions` names what the supervisor can do by itself."""
    title = one_line(title).strip()
    if not team.up or team.lost:
        raise MozyoError("the team is down; start it with `mozyo team up`")
    if len(title) > _MAX_TITLE:
        raise MozyoError(f"the title has over {_MAX_TITLE} characters; name a file that holds the details")
    members = crew.teams.members(team.root)
    takers = dict.fromkeys(fold(name) for member in members for name in (member.name, member.role) if name)
    for name, step in plan.steps.items():
        if step.to and step.to not in takers:
            raise plan.mistake(name, f"no agent has the name or role {step.to!r}; use {', '.join(takers)}")
        if step.action and step.action not in actions:
            raise plan.mistake(
                name, f"there is no action {step.action!r}; use {', '.join([*actions, '`to`'])}"
            )
        if not title and "title" in step.placeholders:
            raise MozyoError('say what the run is to do: `mozyo pipeline run PIPELINE "TITLE"`')
    with crew.store.transaction():
        run = rules.begin(Runs(crew.store).next_id(), team.root, title or Path(plan.source).stem, plan)
        return _status(runs.settle(crew.store, run))


def status(crew: Crew, root: str, id: int | None = None) -> list[RunStatus]:
    """One run, or all that go on and the latest that ended."""
    stored = Runs(crew.store)
    found = stored.open(root) + stored.closed(root, _RECENT) if id is None else [stored.get(root, id)]
    return [_status(run) for run in found]


async def approve(crew: Crew, root: str, id: int | None = None, gate: str | None = None) -> RunStatus:
    """Pass the one waiting gate that fits `id` and `gate`."""
    from mozyo_bridge.team.person import agent_calling  # Only this needs psutil.

    if agent := await agent_calling(crew):
        raise MozyoError(
            f"only a person can pass a gate, and this call comes from the agent {agent}; "
            "the user must run it in a terminal of their own"
        )
    with crew.store.transaction():
        stored = Runs(crew.store)
        found = stored.open(root) if id is None else [stored.get(root, id)]
        gates = [(run, name) for run in found for name in run.those(State.WAITING)]
        match [(run, name) for run, name in gates if gate is None or name == fold(gate)]:
            case [(run, name)]:
                return _status(runs.settle(crew.store, rules.apply(run, name, Event.APPROVE, "approved")))
        if not gates:
            waits = "no run waits" if id is None else f"run {id} does not wait"
            raise MozyoError(f"{waits} at a gate; see `mozyo pipeline status`")
        choices = ", ".join(f"`{run.id} --gate {name}`" for run, name in gates)
        raise MozyoError(f"name one of the gates that wait: {choices}")


def cancel(crew: Crew, root: str, id: int) -> RunStatus:
    with crew.store.transaction():
        if (run := Runs(crew.store).get(root, id)).ended:
            raise MozyoError(f"run {id} has already ended as {run.state}; there is nothing to cancel")
        return _status(runs.settle(crew.store, rules.cancel(run)))


def _status(run: Run) -> RunStatus:
    steps = [
        StepStatus(
            *(name, at.state, at.round, at.agent, at.task, at.late),
            detail=run.text(name) if at.state is State.WAITING else at.report,
        )
        for name, at in run.steps.items()
    ]
    return RunStatus(run.id, Path(run.pipeline.source).stem, run.title, run.branch, run.state, steps)
