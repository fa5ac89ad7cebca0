"""How a team's members are, from their screens and signals. Reading changes nothing."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.core import recovery
from mozyo_bridge.core.errors import NoServer, NoTarget
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.recovery import Condition
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.team import Member, MemberState, Team
from mozyo_bridge.host import terminals
from mozyo_bridge.team import signals


class Reading(Struct, frozen=True):
    member: Member
    state: MemberState
    context_left: int | None
    free: bool
    """Idle with an empty composer, with nothing held for it and no recovery due."""
    condition: Condition = Condition.WELL
    conversation: str | None = None
    look: Look = Look(State.DEAD)


async def observe(crew: Crew, team: Team) -> list[Reading]:
    return await read(crew, crew.teams.members(team.root))


async def read(crew: Crew, members: Sequence[Member]) -> list[Reading]:
    return await gather([partial(_read, crew, member) for member in members])


async def _read(crew: Crew, member: Member) -> Reading:
    to = member.address
    look = await crew.watcher.look(to.pane) if to else Look(State.DEAD)
    if not (to and (pane := look.pane) and pane.server == to.server):
        return Reading(member, MemberState.DEAD, None, False, Condition.GONE)
    if look.state is State.DEAD:
        with suppress(NoServer, NoTarget):
            status = await crew.watcher.exit_status(pane)
            ended = recovery.condition(member, look, None, exit_status=status)
            return Reading(member, MemberState.DEAD, None, False, ended, look=look)
        return Reading(member, MemberState.DEAD, None, False, Condition.GONE)
    if not to.is_at(pane):
        return Reading(member, MemberState.STARTING, None, False, Condition.REPLACED, look=look)
    conversation, left = signals.read(crew, member, pane.title)
    unseen = any(trace.withdrawn for trace in crew.outbox.traces(to.socket, to.pane))
    condition = recovery.condition(member, look, left, ignored=unseen and terminals.unread(pane.tty) > 0)
    free = (
        look.state is State.IDLE and condition is Condition.WELL and not crew.outbox.queue(to.socket, to.pane)
    )
    return Reading(member, recovery.state(look), left, free, condition, conversation, look)
