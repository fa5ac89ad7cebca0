"""Taking the actions of `core.recovery`, for the supervisor and for a person.

Each is taken under a lock on its member and after a fresh look, so two processes never both take it.
"""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.core import recovery as rules
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.recovery import Action, Condition
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.team import clearing, launching, members, readings
from mozyo_bridge.team.alerts import alert
from mozyo_bridge.team.clearing import NotNow, SaveHandoff
from mozyo_bridge.team.readings import Reading

_TURN_END = 2.0
"""How long a clear by hand waits for a turn that is just ending."""


async def panes_of(crew: Crew, team: Team) -> dict[str, Pane]:
    return {pane.id: pane for pane in await crew.watcher.panes_if_any() if pane.repo == team.root}


async def attend(
    crew: Crew, team: Team, member: Member, condition: Condition, since: float, save_handoff: SaveHandoff
) -> bool:
    """Take the supervisor's action, if the condition still holds. Returns whether it was a remedy."""
    async with _alone(crew, member) as reading:
        member, now = reading.member, time.time()
        if reading.condition is not condition or team not in crew.teams.up(team.socket):
            return False
        attempt = {"attempts": rules.attempts(member, since) + 1, "attempted": now}
        match rules.action(member, condition, since, now):
            case Action.TELL:
                crew.teams.update(member, told=condition.name)
                await alert(crew, team, f"{member.name} {condition}")
            case Action.LEAVE:
                crew.teams.update(member, down=True, told=condition.name)
                if condition is not Condition.EXITED:
                    gave_up = f"{member.name} {condition} after {member.attempts} restarts, and stays down"
                    await alert(crew, team, f"{gave_up}; see its pane, then run `mozyo team recover`")
            case Action.BRIEF:
                await clearing.brief(crew, member)
            case Action.CLEAR:
                with suppress(NotNow):
                    await clearing.clear(crew, team, reading, save_handoff)
                    crew.teams.update(member, **attempt)
                    return True
            case Action.RESTART if await panes_of(crew, team):  # A whole session is a person's to rebuild.
                await _end_if_deaf(crew, reading)
                await launching.start(crew, team, [crew.teams.update(member, **attempt)], resume=True)
                return True
    return False


async def clear(crew: Crew, team: Team, member: Member, save_handoff: SaveHandoff) -> None:
    deadline = trio.current_time() + _TURN_END
    while True:
        try:
            async with _alone(crew, member) as reading:
                return await clearing.clear(crew, team, reading, save_handoff)
        except NotNow:
            if trio.current_time() > deadline:
                raise
        await trio.sleep(0.1)


async def recover(crew: Crew, team: Team, name: str | None, save_handoff: SaveHandoff) -> list[str]:
    """Take the lowest level that each member needs, and say what was done.

    One that a person exited is started only if it is named.
    """
    if not team.up:
        raise MozyoError("the team was taken down; start it with `mozyo team up`")
    chosen = [members.named(crew, team.root, name)] if name else crew.teams.members(team.root)

    absent: list[Member] = []

    async def mend(member: Member) -> str | None:
        async with _alone(crew, member) as reading:
            member, condition = reading.member, reading.condition
            if not name and Condition.EXITED.name in (condition.name, member.down and member.told):
                return (
                    f"{member.name} was exited, and stays down; `mozyo team recover {member.name}` starts it"
                )
            match rules.TABLE[condition].by_hand:
                case Action.TELL:
                    return f"{member.name} {condition}"
                case Action.BRIEF:
                    await clearing.brief(crew, member)
                    return f"{member.name} got its hand-over"
                case Action.CLEAR:
                    try:
                        await clearing.clear(crew, team, reading, save_handoff)
                    except NotNow as refusal:
                        return str(refusal)
                    return f"{member.name} {condition}: cleared, with a hand-over"
                case Action.RESTART:
                    await _end_if_deaf(crew, reading)
                    absent.append(crew.teams.update(member, told=None, attempts=0))
        return None

    said = list(filter(None, await gather([partial(mend, member) for member in chosen])))
    return said + [
        f"{member.name}: {'resumed its conversation' if member.conversation else 'started afresh'}"
        for member in await launching.start(crew, team, absent, resume=True)
    ]


async def _end_if_deaf(crew: Crew, reading: Reading) -> None:
    """Left alive, it would keep its conversation from being resumed."""
    if reading.condition is Condition.DEAF and (pane := reading.look.pane):
        await crew.sessions.end_program(pane)


@asynccontextmanager
async def _alone(crew: Crew, member: Member) -> AsyncIterator[Reading]:
    with Lock(crew.home, "member", f"{member.team} {member.name}") as lock:
        await lock.wait_taken()
        yield (await readings.read(crew, [members.named(crew, member.team, member.name)]))[0]
