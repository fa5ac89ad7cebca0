"""How a team stands as a whole, and what in it needs a person."""

import time
from typing import Literal

from msgspec import Struct

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.message import Reason, explain
from mozyo_bridge.core.recovery import CLEAR_BELOW, Condition
from mozyo_bridge.core.run import State
from mozyo_bridge.core.task import Progress, TaskStatus
from mozyo_bridge.core.team import MemberState, Team
from mozyo_bridge.host.runs import Runs
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team.readings import Reading, observe

Level = Literal["OK", "LOW", "CRITICAL", "EMERGENCY", "unknown"]
_LEVELS: dict[int, Level] = {30: "OK", CLEAR_BELOW: "LOW", 5: "CRITICAL"}
_NEXT_TASKS = 20


class Agent(Struct, frozen=True):
    name: str
    kind: str
    role: str
    pane: str | None
    state: MemberState
    context_left: int | None
    context: Level
    task: int | None
    task_title: str | None
    progress: Progress | None
    cwd: str
    conversation: str | None
    down: bool
    problem: str | None


class Queued(Struct, frozen=True):
    id: int
    title: str
    priority: str
    to: str | None
    status: str
    overdue: bool


class Held(Struct, frozen=True):
    id: str
    to: str
    reason: Reason
    seconds: int


class Overview(Struct, frozen=True):
    root: str
    session: str
    up: bool
    conductor: str | None
    agents: list[Agent]
    queued: int
    queue: list[Queued]
    """The most urgent of them."""
    held: list[Held]
    problems: list[str]
    """What needs a person."""


async def status(crew: Crew, team: Team) -> Overview:
    """`crew` must be one for the team's server."""
    readings = await observe(crew, team)
    store = Tasks(crew.store)
    tasks = store.open(team.root)
    hindered, holding = store.hindrances(tasks), {task.holder: task for task in tasks}
    agents = [
        Agent(
            name=member.name,
            kind=member.kind,
            role=member.role,
            pane=reading.look.pane.id if reading.look.pane else None,
            state=reading.state,
            context_left=reading.context_left,
            context=level(reading.context_left),
            task=task.id if task else None,
            task_title=task.title if task else None,
            progress=task.progress if task else None,
            cwd=member.cwd,
            conversation=reading.conversation or member.conversation,
            down=member.down,
            problem=_problem(reading) if team.up else None,
        )
        for reading in readings
        for member in [reading.member]
        for task in [holding.get(member.name)]
    ]
    queue = [
        Queued(task.id, task.title, task.priority, task.to, hindered.get(task.id, task.status), task.overdue)
        for task in tasks
        if task.status is TaskStatus.QUEUED
    ]
    waiting = [(e, to.name) for e in crew.outbox.waiting() if (to := e.message.to) and to.team == team.root]
    held = [
        Held(
            entry.message.id, name, crew.rail.standing(entry).reason, int(time.time() - entry.message.created)
        )
        for entry, name in waiting
    ]
    stuck = {entry.message.id for entry, _ in waiting if entry.alerted}
    problems = [
        *(f"{agent.name} {agent.problem}" for agent in agents if agent.problem),
        *(
            f"{task.holder} is blocked on task {task.id}: {task.detail:.200}"
            for task in tasks
            if task.progress is Progress.BLOCKED
        ),
        *(
            f"task {id} comes after one that failed or was cancelled; `mozyo task cancel {id}` drops it"
            for id, hindrance in hindered.items()
            if hindrance == "blocked"
        ),
        *(
            f"message {each.id} to {each.to} is held, since {explain(each.reason)}"
            for each in held
            if each.id in stuck and each.reason is not Reason.RATE_LIMITED
        ),
        *(
            f"run {run.id} waits at a gate; `mozyo pipeline approve {run.id}` lets it pass"
            for run in Runs(crew.store).open(team.root)
            if run.state is State.WAITING
        ),
    ]
    if not team.up:
        problems = ["the team is down; `mozyo team up` starts it"]
    elif not any(agent.pane for agent in agents):
        problems = ["the team's tmux session is gone; `mozyo team up` rebuilds it"]
    return Overview(
        team.root,
        team.session,
        team.up,
        team.conductor,
        agents,
        len(queue),
        queue[:_NEXT_TASKS],
        held,
        problems,
    )


async def health(crew: Crew, team: Team) -> list[str]:
    """What needs a person. A usage limit does not, nor does a full context: the supervisor sees to those."""
    return (await status(crew, team)).problems


def level(context_left: int | None) -> Level:
    if context_left is None:
        return "unknown"
    return next((name for least, name in _LEVELS.items() if context_left >= least), "EMERGENCY")


def _problem(reading: Reading) -> str | None:
    member, condition = reading.member, reading.condition
    if reading.state is MemberState.DEAD:
        fate = "stays down" if member.down or condition is Condition.EXITED else "is not back yet"
        return f"{condition} and {fate}; `mozyo team recover {member.name}` starts it"
    # Starting and a full context pass by themselves, unless the supervisor has had to say so.
    lasting = member.told == condition.name and condition is not Condition.LIMITED
    unread = reading.state is MemberState.UNKNOWN and condition is Condition.UNREADABLE
    return condition if lasting or unread or condition is Condition.ASKING else None
