"""The supervisor's job of watching its teams.

One listing of the server's panes per tick shows a death, and shows most changes of state as a moved
cursor or a new title. Only those screens are read; the rest wait for a slower round.
"""

import math
import time
from contextlib import suppress
from typing import NamedTuple

import trio
from msgspec import structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core import recovery as rules
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Reason
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.recovery import Action, Condition
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.team import launching, readings, recovery
from mozyo_bridge.team.alerts import alert
from mozyo_bridge.team.clearing import SaveHandoff
from mozyo_bridge.team.readings import Reading

TICK = 0.7
"""Short enough that a crash is noticed within a second."""
_ROUND = 5.0


class _Seen(NamedTuple):
    pane: Pane | None = None
    at: float = -math.inf
    condition: Condition = Condition.WELL
    since: float = 0


async def watch(crew: Crew, socket: str, save_handoff: SaveHandoff) -> None:
    async with trio.open_nursery() as nursery:
        monitor = _Monitor(crew, save_handoff, nursery)
        while crew.store.exists and (teams := crew.teams.up(socket)):
            next_tick = trio.current_time() + TICK
            with suppress(MozyoError):  # A stalled server; the recoveries under way go on.
                for team in teams:
                    await monitor.attend(team)
            await trio.sleep_until(next_tick)


class _Monitor:
    """Actions run in the nursery, so that one slow start delays no other member's recovery."""

    def __init__(self, crew: Crew, save_handoff: SaveHandoff, nursery: trio.Nursery) -> None:
        self._crew, self._save_handoff, self._nursery = crew, save_handoff, nursery
        self._seen: dict[tuple[str, str], _Seen] = {}
        self._acting: set[tuple[str, str]] = set()

    async def attend(self, team: Team) -> None:
        crew = self._crew
        members = [m for m in crew.teams.members(team.root) if m.address and _key(m) not in self._acting]
        panes = await recovery.panes_of(crew, team)
        if members and not panes:
            await self._give_up(team)
            return
        now = time.time()

        def due(member: Member) -> bool:
            seen = self._seen.get(_key(member), _Seen())
            changed = member.address and panes.get(member.address.pane) != seen.pane
            calm = rules.action(member, seen.condition, seen.since, math.inf) is Action.NONE
            # Rounds begin together, so that their screens share one tmux call.
            return bool(changed or not calm or member.handover or now // _ROUND != seen.at // _ROUND)

        found = await readings.read(crew, [member for member in members if not member.down and due(member)])
        for reading in found:
            self._consider(team, reading, now)
        self._unpark(found)

    async def _give_up(self, team: Team) -> None:
        async with launching.changing(self._crew, team.root):
            if await recovery.panes_of(self._crew, team) or team not in self._crew.teams.all():
                return
            self._crew.teams.put(structs.replace(team, lost=True))
        await alert(self._crew, team, "the team's tmux session is gone; `mozyo team recover` rebuilds it")

    def _consider(self, team: Team, reading: Reading, now: float) -> None:
        member, condition = reading.member, reading.condition
        before = self._seen.get(_key(member), _Seen())
        since = before.since if before.condition is condition else now
        self._seen[_key(member)] = _Seen(reading.look.pane, now, condition, since)
        if reading.conversation not in (None, member.conversation):
            self._crew.teams.update(member, conversation=reading.conversation)
        if member.told and condition is Condition.WELL:
            self._crew.teams.update(member, told=None)
        if rules.action(member, condition, since, now) is not Action.NONE:
            self._acting.add(_key(member))
            self._nursery.start_soon(self._act, team, member, condition, since)

    async def _act(self, team: Team, member: Member, condition: Condition, since: float) -> None:
        try:
            if await recovery.attend(self._crew, team, member, condition, since, self._save_handoff):
                del self._seen[_key(member)]
        except (MozyoError, OSError) as error:
            if member.told != condition.name:
                self._crew.teams.update(member, told=condition.name)
                await alert(self._crew, team, f"{member.name} {condition}, and was not recovered: {error}")
            del self._seen[_key(member)]
        finally:
            self._acting.discard(_key(member))

    def _unpark(self, found: list[Reading]) -> None:
        """A message can be parked just after its receiver came back, or while that was starting."""
        back = [r.member for r in found if r.look.profile]
        running = {_key(member): member.address for member in back}
        for entry in self._crew.outbox.waiting() if running else []:
            old, parked = entry.message.to, entry.outcome and entry.outcome.reason is Reason.RECOVERING
            if parked and old and (to := running.pop((old.team, old.name), None)):
                self._crew.outbox.forward(to)


def _key(member: Member) -> tuple[str, str]:
    return member.team, member.name
