"""`team recover` and `team clear`."""

import sys
from functools import partial

from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.cli.flags import Repo
from mozyo_bridge.cli.supervise import save_handoff
from mozyo_bridge.cli.team import open_team
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.team import Member
from mozyo_bridge.team import members, recovery


async def recover(name: str | None = None, /, *, repo: Repo = None) -> None:
    """Bring back what has crashed or is gone, with its conversation, task and held messages.

    Parameters
    ----------
    name
        Only this agent, even if a person exited it.
    """
    async with open_team(repo) as (crew, team):
        print("\n".join(await recovery.recover(crew, team, name, save_handoff)) or "nothing needs recovery")


async def clear(name: str | None = None, /, *, all: bool = False, repo: Repo = None) -> int:
    """Give an idle agent a fresh context, and brief it with its role, its task and a hand-over.

    Parameters
    ----------
    name
        The agent to clear.
    all
        Clear every agent that is idle.
    """
    if bool(name) == all:
        raise MozyoError("name one agent, or give --all")
    async with open_team(repo) as (crew, team):

        async def one(member: Member) -> int:
            try:
                await recovery.clear(crew, team, member, save_handoff)
            except MozyoError as error:
                print(f"error: {error}", file=sys.stderr)
                return 1
            print(f"{member.name}: cleared, with a hand-over")
            return 0

        agents = [m for m in crew.teams.members(team.root) if m.kind in crew.profiles and not m.down]
        chosen = [members.named(crew, team.root, name)] if name else agents
        return max(await gather([partial(one, member) for member in chosen]), default=0)
