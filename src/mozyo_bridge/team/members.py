"""Finding a team and its members, and telling one something."""

import time

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Label, Message, Options, Outcome, new_id
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.core.text import check_size, defuse, fold
from mozyo_bridge.host import paths


async def whoami(crew: Crew) -> Member | None:
    """The member in whose pane this process runs."""
    pane = (await crew.roster_or_empty()).caller if crew.caller else None
    return find(crew, pane.repo, pane.member) if pane and pane.member else None


async def project(crew: Crew, repo: str | None = None) -> str:
    """The root that identifies the caller's team and task queue, even from a member's worktree."""
    me = None if repo else await whoami(crew)
    return me.team if me else str(paths.repo_root(repo))


async def current(crew: Crew, repo: str | None = None) -> Team:
    root = await project(crew, repo)
    if team := crew.teams.get(root):
        return team
    raise MozyoError(f"{root} has no team; start one with `mozyo team up`")


def find(crew: Crew, root: str, name: str) -> Member | None:
    return next((member for member in crew.teams.members(root) if fold(member.name) == fold(name)), None)


def named(crew: Crew, root: str, name: str) -> Member:
    if member := find(crew, root, name):
        return member
    names = ", ".join(member.name for member in crew.teams.members(root))
    raise MozyoError(f"the team has no agent {name!r}; it has {names or 'none'}")


async def tell(
    crew: Crew,
    member: Member,
    marker: str,
    text: str,
    options: Options = Options(),
    sender: Member | None = None,
) -> Outcome:
    """Send `marker text`. If the member is dead, the message waits for its recovery."""
    check_size(text)
    if member.address is None:
        raise MozyoError(f"{member.name} has not been started; run `mozyo team up`")
    label, origin = Label(member.name, marker=marker), sender.address if sender else None
    whole = defuse(f"{marker} {text}").strip()
    message = Message(new_id(), time.time(), label, options, origin, member.address, whole)
    return await sending.follow(crew, await crew.rail.send(message), options)
