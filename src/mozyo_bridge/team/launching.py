"""Starting members, the first time and every time after.

A member's pane is known by its options, and its address is stored last. So whoever finds a live
pane that is not yet the member's address finishes the job, and starts no second agent.
"""

import sys
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec import structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.actors.session import Prepare
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Address, Options, Status
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Profile, State
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.host import builder, paths, worktrees
from mozyo_bridge.host.builder import Launch
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.team import briefing, signals
from mozyo_bridge.team.members import named, tell


async def start(crew: Crew, team: Team, members: list[Member], *, resume: bool) -> list[Member]:
    """Replace these members, as they were when read, with running ones, and return them as stored.

    One that has been restarted since is left alone, as is a team that was taken down. If some fail
    to start, the others still do, and the first failure is raised.
    """
    async with changing(crew, team.root):
        now = crew.teams.get(team.root) or team
        meant = {member.name: member.address for member in members}
        due = [m for m in crew.teams.members(team.root) if m.name in meant and meant[m.name] == m.address]
        if now.up and due:
            await bring_up(crew, now, due, resume=resume)
        return [named(crew, team.root, member.name) for member in members]


@asynccontextmanager
async def changing(crew: Crew, root: str) -> AsyncIterator[None]:
    """One process at a time starts or stops a team's members."""
    with Lock(crew.home, "launch", root) as lock:
        await lock.wait_taken()
        yield


async def bring_up(
    crew: Crew, team: Team, members: list[Member], *, resume: bool, prepare: Prepare | None = None
) -> list[Member]:
    """`start`, for a caller who is `changing` the team."""
    seats = await seats_of(crew, team.root)
    session = next((pane.session for pane in seats.values()), team.session)
    team = structs.replace(team, session=session, up=True, lost=False)
    placed: list[tuple[Member, str]] = []
    failures: list[MozyoError] = []
    for member in members:
        try:
            placed.append(await _place(crew, team, member, seats.get(member.name), resume, prepare))
        except MozyoError as error:
            failures.append(error)
    if seats := await seats_of(crew, team.root):
        team = structs.replace(team, socket=next(iter(seats.values())).socket)
        crew.teams.put(team)
    started = await gather([partial(_receive, crew, team, *each) for each in placed])
    if failures:
        raise failures[0]
    return started


async def seats_of(crew: Crew, root: str) -> dict[str, Pane]:
    """The team's panes, by member."""
    return {
        pane.member: pane for pane in await crew.watcher.panes_if_any() if pane.member and pane.repo == root
    }


def tags(member: Member) -> dict[str, str]:
    return {"@mozyo_member": member.name, "@mozyo_repo": member.team}


def profile_of(crew: Crew, member: Member) -> Profile:
    """The member's profile, once its program is known to be there."""
    if not (profile := crew.profiles.get(member.kind)):
        raise MozyoError(f"{member.name} is of kind {member.kind}, which has no profile; restore it")
    if member.kind == "practice" and not profile.command:
        script, inbox = paths.PACKAGE / "demo/practice.py", crew.home.state / f"practice-{member.name}.jsonl"
        return structs.replace(profile, command=(sys.executable, "-I", "-S", str(script), ".", str(inbox)))
    builder.check_installed(profile, (builder.environment() | member.env)["PATH"])
    return profile


def differences(old: Member, new: Member) -> dict[str, object]:
    return {field: value for field, value in structs.asdict(new).items() if value != getattr(old, field)}


def env_script(crew: Crew, member: Member) -> Path:
    return crew.home.state / f"env-{zlib.crc32(member.team.encode()):08x}-{member.name}.sh"


async def _place(
    crew: Crew, team: Team, member: Member, seat: Pane | None, resume: bool, prepare: Prepare | None
) -> tuple[Member, str]:
    """Get the member's program running in a pane, and return the pane's id."""
    if seat and not seat.dead:
        if not (member.address and member.address.is_at(seat)):
            return member, seat.id
        if (await crew.watcher.look(seat.id)).state is State.NOT_AGENT:
            # The agent has left the pane to a person's shell, which is not ours to kill.
            await crew.sessions.tag(seat, {"@mozyo_member": ""})
            seat = None
    command = profile_of(crew, member).command
    if not Path(team.root).is_dir():  # tmux would quietly use the home folder.
        raise MozyoError(f"{team.root} is gone; put it back, or run `mozyo team down`")
    if not Path(member.cwd).is_dir():
        await worktrees.ensure(Path(team.root), Path(member.cwd))
    extra, launched = signals.arguments(crew, member, resume=resume)
    member = crew.teams.update(member, **differences(member, launched))
    env = builder.environment() | member.env
    launch = Launch(member.name, [*command, *member.args, *extra], Path(member.cwd), env, tags(member))
    launch = launch.privately(env_script(crew, member))
    if seat:
        await crew.sessions.respawn(seat, launch)
        return member, seat.id
    return member, await crew.sessions.open(
        team.session, launch, tiled=team.layout == "tiled", prepare=prepare
    )


async def _receive(crew: Crew, team: Team, member: Member, pane_id: str) -> Member:
    """Wait for the member to come up, brief it, and only then let its messages and tasks reach it."""
    failure = None
    try:
        await crew.sessions.wait_started(member.name, pane_id)
    except MozyoError as error:
        failure = error
    if pane := (await crew.watcher.look(pane_id)).pane:
        address = Address.of(pane)
        if member.conversation is None:
            await _brief(crew, team, member, address)
        member = crew.teams.update(member, address=address, down=False)
        crew.outbox.forward(address)
    if failure:
        raise failure
    return member


async def _brief(crew: Crew, team: Team, member: Member, address: Address) -> None:
    text = briefing.text(team, member)
    for held in (entry.message for entry in crew.outbox.waiting()):
        same = held.to and (held.to.team, held.to.name) == (address.team, address.name)
        if same and held.label.marker == briefing.MARKER:
            return
    options = Options(key=f"briefing {address.server} {address.pid}")
    # A screen that we do not know, such as a login page, blocks a message. One for an absent member is held.
    for to in (address, structs.replace(address, pid=0)):
        outcome = await tell(crew, structs.replace(member, address=to), briefing.MARKER, text, options)
        if outcome.status is not Status.BLOCKED:
            return
