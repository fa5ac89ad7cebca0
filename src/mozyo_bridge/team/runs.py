"""The supervisor's job of taking runs through their steps.

An agent's step is a task in the queue. A run and its tasks change in one transaction, and what must
then be said to the person or an agent is stored with the run until it has been said. So a supervisor
that is killed loses nothing; only an action that it was carrying out begins again.
"""

import math
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import trio
from msgspec import structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core import run as rules
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.run import Event, Run, State
from mozyo_bridge.core.task import TaskStatus
from mozyo_bridge.core.team import Team
from mozyo_bridge.host.runs import Runs
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.host.teams import Teams
from mozyo_bridge.team import alerts, backlog

LABEL = "pipeline"
_TICK = 0.2
_ENDINGS = {
    TaskStatus.DONE: Event.COMPLETE,
    TaskStatus.FAILED: Event.ERROR,
    TaskStatus.CANCELLED: Event.ABORT,
}


class ActionRequest(NamedTuple):
    root: str
    run: int
    step: str
    round: int
    title: str
    branch: str
    text: str


Actions = Mapping[str, Callable[[ActionRequest], Awaitable[tuple[bool, str]]]]
"""By name. Each returns whether it went well, and its report."""


async def drive(crew: Crew, socket: str, actions: Actions) -> None:
    async with trio.open_nursery() as nursery:
        driver = _Driver(crew, actions, nursery)
        seen, deadline = None, math.inf
        while crew.store.exists:
            if (changes := crew.store.changes()) != seen or time.time() >= deadline:
                if not (teams := crew.teams.up(socket)):
                    break
                seen, deadline = changes, driver.attend(teams)
            await trio.sleep(_TICK)
        nursery.cancel_scope.cancel()


def settle(store: Store, run: Run) -> Run:
    """Bring a run and its tasks into line with each other, and store it. The caller holds the transaction."""
    tasks, now = Tasks(store), time.time()
    for name in run.those(State.RUNNING):
        run = _follow(run, name, tasks, now)
    run = rules.advance(_drop_tasks(run, tasks), now)
    for name in run.those(State.RUNNING):
        if run.pipeline.steps[name].to and run.steps[name].task is None and not run.ended:
            run = _queue(run, name, store)
    run = _drop_tasks(run, tasks)
    Runs(store).put(run)
    return run


def _follow(run: Run, name: str, tasks: Tasks, now: float) -> Run:
    at = run.steps[name]
    if at.task is None or at.state is not State.RUNNING:
        return run
    task = tasks.get(at.task)
    run = run.having(name, agent=task.holder or at.agent, since=(at.since or now) if task.holder else None)
    if task.open:
        return run
    report = f"task {task.id} was cancelled" if task.status is TaskStatus.CANCELLED else task.detail
    return rules.apply(run, name, _ENDINGS[task.status], report)


def _queue(run: Run, name: str, store: Store) -> Run:
    at = run.steps[name]
    # Work that comes back goes to whoever did it, who has the context and perhaps the branch's worktree.
    stays = any(member.name == at.agent and not member.down for member in Teams(store).members(run.team))
    try:
        task = Tasks(store).add(
            run.team,
            f"Run {run.id}, step {name}, round {at.round}: {run.title:.80}",
            body=run.text(name),
            to=at.agent if stays else run.pipeline.steps[name].to,
            labels=[LABEL],
            key=f"run {run.id} {name} {at.round}",
        )
    except MozyoError as error:
        return rules.apply(run, name, Event.ABORT, str(error))
    return run.having(name, task=task.id)


def _drop_tasks(run: Run, tasks: Tasks) -> Run:
    """Cancel the tasks of steps that no longer run."""
    for at in run.steps.values():
        if at.task and at.state is not State.RUNNING and (task := tasks.get(at.task)).open:
            tasks.finish(task.id, TaskStatus.CANCELLED, f"run {run.id} no longer needs it")
            if task.holder:
                run = structs.replace(run, dropped=(*run.dropped, task.id))
    return run


class _Driver:
    """Actions and announcements run in the nursery, so that a slow one holds up no other run."""

    def __init__(self, crew: Crew, actions: Actions, nursery: trio.Nursery) -> None:
        self._crew, self._actions, self._nursery = crew, actions, nursery
        self._runs = Runs(crew.store)
        self._acting: dict[ActionRequest, trio.CancelScope] = {}
        self._announcing: set[int] = set()

    def attend(self, teams: list[Team]) -> float:
        """Do what can be done now. Returns when the next timeout is due."""
        deadline, wanted = math.inf, dict[ActionRequest, str]()
        for team in teams:
            for listed in self._runs.open(team.root):
                with self._crew.store.transaction():
                    run = settle(self._crew.store, self._runs.get(team.root, listed.id))
                deadline = min(deadline, rules.next_deadline(run))
                wanted |= _requests(run)
                if (run.notices or run.dropped) and run.id not in self._announcing:
                    self._announcing.add(run.id)
                    self._nursery.start_soon(self._announce, team, run)
        for request in self._acting.keys() - wanted.keys():
            self._acting.pop(request).cancel()
        for request in wanted.keys() - self._acting.keys():
            self._acting[request] = trio.CancelScope()
            self._nursery.start_soon(self._act, wanted[request], request, self._acting[request])
        return deadline

    async def _act(self, action: str, request: ActionRequest, scope: trio.CancelScope) -> None:
        with scope:
            try:
                if action not in self._actions:
                    raise MozyoError(f"this version of mozyo has no action {action!r}")
                passed, report = await self._actions[action](request)
                event = Event.COMPLETE if passed else Event.ERROR
            except (MozyoError, OSError) as error:
                event, report = Event.ABORT, str(error)
            with self._crew.store.transaction():
                if request in _requests(run := self._runs.get(request.root, request.run)):
                    settle(self._crew.store, rules.apply(run, request.step, event, report))

    async def _announce(self, team: Team, told: Run) -> None:
        for notice in told.notices:
            await alerts.alert(self._crew, team, notice)
        for id in told.dropped:
            with suppress(MozyoError):  # An agent that cannot be told learns of it when it reports.
                await backlog.call_off(self._crew, Tasks(self._crew.store).get(id), "is cancelled")
        with self._crew.store.transaction():
            run = self._runs.get(team.root, told.id)
            notices, dropped = run.notices[len(told.notices) :], run.dropped[len(told.dropped) :]
            self._runs.put(structs.replace(run, notices=notices, dropped=dropped))
        self._announcing.remove(run.id)


def _requests(run: Run) -> dict[ActionRequest, str]:
    """The actions that the run waits for."""
    return {
        ActionRequest(
            run.team, run.id, name, run.steps[name].round, run.title, run.branch, run.text(name)
        ): action
        for name in run.those(State.RUNNING)
        if (action := run.pipeline.steps[name].action)
    }
