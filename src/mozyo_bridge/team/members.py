"""Finding a team and its members, and telling one something."""

import time

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError, NoServer
from mozyo_bridge.core.message import Label, Message, Options, Outcome, new_id
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.core.text import check_size, defuse, fold
from mozyo_bridge.host import paths


async def whoami(crew: Crew) -> Member | None:
    """The member in whose pane this process runs."""
    try:
        pane = (await crew.roster()).caller if crew.caller else None
    except NoServer:
        return None
    members = crew.teams.members(pane.repo) if pane and pane.member else []
    return next((member for member in members if pane and member.name == pane.member), None)


async def project(crew: Crew, repo: str | None = None) -> str:
    """The root that identifies the caller's team and task queue, even from a member's worktree."""
    me = None if repo else await whoami(crew)
    return me.team if me else str(paths.repo_root(repo))


async def current(crew: Crew, repo: str | None = None) -> Team:
    root = await project(crew, repo)
    if team := next((team for team in crew.teams.all() if team.root == root), None):
        return team
    raise MozyoError(f"{root} has no team; start one with `mozyo team up`")


def named(crew: Crew, root: str, name: str) -> Member:
    members = crew.teams.members(root)
    if member := next((member for member in members if fold(member.name) == fold(name)), None):
        return member
    raise MozyoError(f"the team has no agent {name!r}; it has {', '.join(m.name for m in members) or 'none'}")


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
