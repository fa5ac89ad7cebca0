"""Dispatch: the supervisor's job of giving the most urgent ready task to a free member, once.

A task is claimed in the store first, and its holder is told afterwards, under a key made of the task,
its turn and the holder's process. So whatever a killed supervisor left undone can be read from the store
and done again without a repeat, and a holder that has been restarted is told anew. These messages are
never held, since one that waited could arrive after its task had moved on.
"""

import math

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Options, Status
from mozyo_bridge.core.task import Task, pair
from mozyo_bridge.core.team import Member, MemberState, Team
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import backlog, members, readings

_TICK = 0.05
_SLOWEST = 1.0
"""While a task waits for a member to come free, the pauses between looks grow to this."""
_CHECK_HOLDERS = 5.0
_REST = 2.0
"""How long a member is passed over after it could not be told."""


async def run(crew: Crew, socket: str) -> None:
    async with trio.open_nursery() as nursery:
        dispatcher = _Dispatcher(crew, nursery)
        seen, changed, again = None, 0.0, 0.0
        while crew.store.exists:
            now, changes = trio.current_time(), crew.store.changes()
            if changes != seen or now >= again:
                seen, changed = changes, now if changes != seen else changed
                if not (teams := crew.teams.up(socket)):
                    return
                soon = min((now - changed) / 10, _SLOWEST)
                try:
                    again = now + min([await dispatcher.attend(team, soon) for team in teams])
                except MozyoError:  # A stalled server; the sends under way go on.
                    again = now + _REST
            await trio.sleep(_TICK)


class _Dispatcher:
    """Sends run in the nursery, so that one slow pane keeps no task from the others."""

    def __init__(self, crew: Crew, nursery: trio.Nursery) -> None:
        self._crew, self._nursery, self._tasks = crew, nursery, Tasks(crew.store)
        self._occupied: dict[tuple[str, str], float] = {}
        """Until when each member is to be left alone."""
        self._checked: dict[str, float] = {}

    async def attend(self, team: Team, soon: float) -> float:
        """Do what can be done now. Returns how long until the next call, if the store does not change."""
        tasks, now = self._tasks.open(team.root), trio.current_time()
        agents = {
            member.name: member
            for member in self._crew.teams.members(team.root)
            if member.kind in self._crew.profiles and not member.down
        }
        held = {task.holder: task for task in tasks if task.holder}
        for name in held.keys() - agents.keys():
            self._tasks.release(held.pop(name).id)
        hindered = self._tasks.hindrances(tasks)
        ready = [task for task in tasks if not task.holder and task.id not in hindered]
        untold = {name for name, task in held.items() if _is_untold(task, agents[name])}
        waiting = untold or pair(team, ready, (agents[name] for name in agents.keys() - held.keys()))
        if waiting or (held and now >= self._checked.get(team.root, -math.inf) + _CHECK_HOLDERS):
            self._checked[team.root] = now
            await self._assign(team, held, ready)
        return soon if waiting else _CHECK_HOLDERS if held else math.inf

    async def _assign(self, team: Team, held: dict[str, Task], ready: list[Task]) -> None:
        now = trio.current_time()
        # Taken before the look: a send that ends meanwhile has made both it and `held` out of date.
        occupied = {name for (root, name), end in self._occupied.items() if root == team.root and now < end}
        seen = [r for r in await readings.observe(self._crew, team) if r.member.name not in occupied]
        free = [r.member for r in seen if r.free and not r.member.down and r.member.name not in held]
        pairs = pair(team, ready, free)
        spare = [member for member in free if all(member is not taker for _, taker in pairs)]
        for reading in seen:
            member = reading.member
            if not (task := held.get(member.name)) or task != self._tasks.get(task.id):
                continue
            if reading.state is MemberState.RATE_LIMITED:
                if successors := pair(team, [task], spare):
                    spare.remove(successors[0][1])
                    pairs += successors
                    self._tasks.release(task.id)
                    self._nursery.start_soon(backlog.call_off, self._crew, task, "has gone to a colleague")
                elif not task.interrupted:
                    self._tasks.update(task.id, interrupted=True, turn=task.turn + 1)
            elif _is_untold(task, member) and (reading.free or task.told is None):
                self._start_telling(task, member)
        for task, member in pairs:
            if claimed := self._tasks.claim(task.id, member.name):
                self._start_telling(claimed, member)

    def _start_telling(self, task: Task, member: Member) -> None:
        self._occupied[member.team, member.name] = math.inf
        self._nursery.start_soon(self._tell, task, member)

    async def _tell(self, task: Task, member: Member) -> None:
        process = member.address and f"{member.address.server} {member.address.pid}"
        options = Options(defer=False, key=f"task {task.id} {task.turn} {process}")
        try:
            outcome = await members.tell(self._crew, member, f"[mozyo:task:{task.id}]", _text(task), options)
            status = outcome.status
        except MozyoError:
            status = Status.BLOCKED
        now = self._tasks.get(task.id)
        if (now.holder, now.turn) == (task.holder, task.turn):
            if status in (Status.SENT, Status.UNCERTAIN):
                self._tasks.update(task.id, told=member.address, interrupted=False)
            elif status is Status.BLOCKED and task.told is None:
                self._tasks.release(task.id)
        self._occupied[member.team, member.name] = trio.current_time() + _REST * (status is Status.BLOCKED)


def _is_untold(task: Task, holder: Member) -> bool:
    return task.interrupted or task.told is None or task.told != holder.address


def _text(task: Task) -> str:
    parts = [
        f"{task.priority.label}: {task.title}",
        task.body,
        "You were interrupted during this task. Check what is done, and carry on." if task.told else "",
        f"The last report on it: {task.detail[:2000]}" if task.detail else "",
        f'When done, run `mozyo report Complete "RESULT" --task {task.id}`, or Error if it cannot be done.',
    ]
    return "\n".join(filter(None, parts))
