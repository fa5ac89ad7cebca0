"""Taking a team up and down. Going up only ever adds: it stops nothing that runs."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import structs

from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.actors.session import Prepare, belongs
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import Pane, Roster, windows_named
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.core.teamfile import Agent, SidePane, TeamFile
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import builder, worktrees
from mozyo_bridge.host.builder import Launch
from mozyo_bridge.team import launching

Say = Callable[[str], None]


async def up(
    crew: Crew,
    root: Path,
    file: TeamFile | None,
    *,
    session: str | None = None,
    extras: Sequence[str] = (),
    prepare: Prepare | None = None,
    warn: Say = lambda _: None,
) -> tuple[Team, list[Member]]:
    """Start whoever is missing of the file's team, or of the stored one. Returns those who were started.

    `extras` names the optional panes that are wanted.
    """
    sides = _side_panes(file, extras)
    async with launching.changing(crew, str(root)):
        before = crew.teams.get(str(root))
        roster = await crew.roster_or_empty()
        await _refuse_twin(crew, before, roster)
        team = _team(root, file, before, _session(roster, root, session, before))
        stored = crew.teams.members(team.root)
        seats = await launching.seats_of(crew, team.root)
        wanted = _members(crew, team, file, stored, seats, warn) if file else stored
        if file and before and before.up:
            wanted += [old for old in stored if all(fold(old.name) != fold(new.name) for new in wanted)]
        absent = [member for member in wanted if not await _running(crew, member, seats.get(member.name))]
        stand_ins = [await _stand_in(crew, team, member, roster) for member in absent]
        for member in absent:
            launching.profile_of(crew, member)
        for member in absent:
            if member.cwd != team.root:
                await worktrees.ensure(root, Path(member.cwd))

        _store(crew, stored, wanted)
        for member, pane in zip(absent, stand_ins, strict=True):
            if pane and member.name not in seats:
                await crew.sessions.tag(pane, launching.tags(member))
                crew.teams.update(member, address=None, conversation=None)
        absent = [crew.teams.update(member, attempts=0, told=None) for member in absent]
        started = await launching.bring_up(crew, team, absent, resume=True, prepare=prepare)
        await _open_sides(crew, team, sides)
    return team, started


async def down(crew: Crew, team: Team, say: Say) -> None:
    """Close the team's panes and no others. Its tasks, conversations and held messages are kept."""
    async with launching.changing(crew, team.root):
        crew.teams.put(structs.replace(team, up=False, lost=False))
        sides = await crew.sessions.side_panes()
        panes = await crew.watcher.panes_if_any()
        ours = {p.id: p for p in panes if p.repo == team.root and (p.member or p.id in sides)}
        own = ours.pop(crew.caller or "", None)
        for pane in ours.values():
            await crew.sessions.kill(pane)
        for member in crew.teams.members(team.root):
            launching.env_script(crew, member).unlink(missing_ok=True)
        say(f"team {team.session} is down")
        try:
            for path, reason in (await worktrees.tidy(Path(team.root))).items():
                say(f"kept {path}: {reason}")
        finally:
            if own:  # Last, since it ends this process too.
                await crew.sessions.kill(own)


@asynccontextmanager
async def reach(crew: Crew, team: Team) -> AsyncIterator[Crew]:
    """A crew for the team's tmux server, which need not be the caller's."""
    if any(pane.socket == team.socket for pane in await crew.watcher.panes_if_any()):
        yield crew
    else:
        async with open_crew(socket=team.socket, home=crew.home.path, summon=False) as other:
            yield other


async def _refuse_twin(crew: Crew, before: Team | None, roster: Roster) -> None:
    if before and before.up and not any(pane.socket == before.socket for pane in roster.panes):
        async with reach(crew, before) as there:
            if await launching.seats_of(there, before.root):
                raise MozyoError(
                    f"the team runs on the tmux server at {before.socket}; "
                    "attach to that one, or run `mozyo team down` first"
                )


def _session(roster: Roster, root: Path, named: str | None, before: Team | None) -> str:
    """Where the team is, else as named, else where the project's pair is, else as it was."""
    ours = [pane for pane in roster.panes if pane.repo == str(root)]
    if seat := next((pane for pane in ours if pane.member), None):
        return seat.session
    name = roster.session_for(named or (ours[0].session if ours else before.session if before else root.name))
    if not named and (panes := roster.session(name)) and not belongs(panes, root):
        raise MozyoError(f"session {name} belongs to another project; choose a name with --session")
    return name


def _team(root: Path, file: TeamFile | None, before: Team | None, session: str) -> Team:
    team = structs.replace(before or Team(str(root), "", session), session=session)
    if file is None:
        return team
    conductor = file.conductor or (team.conductor if team.up else None)
    return structs.replace(team, layout="tiled" if file.layout == "tiled" else "windows", conductor=conductor)


def _members(
    crew: Crew, team: Team, file: TeamFile, stored: list[Member], seats: dict[str, Pane], warn: Say
) -> list[Member]:
    """The file's agents. One that was here before keeps its conversation, if it is the same agent."""
    known = {fold(member.name): member for member in stored}

    def member(agent: Agent) -> Member:
        old = known.get(fold(agent.name))
        name = old.name if old else agent.name
        cwd = str(worktrees.folder(Path(team.root)) / name) if agent.worktree else team.root
        env = builder.environment() | {"MOZYO_BRIDGE_HOME": str(crew.home.path)} | agent.env
        new = Member(team.root, name, agent.kind, cwd, agent.role, agent.briefing, agent.args, env)
        if old is None:
            return new
        running = name in seats and not seats[name].dead
        if (old.kind, old.cwd, old.role, old.briefing) != (new.kind, new.cwd, new.role, new.briefing):
            if running:
                raise MozyoError(
                    f"{name} is running with another kind, role, briefing or worktree; "
                    "exit it or run `mozyo team down`, then try again"
                )
            return structs.replace(new, address=old.address)
        if running and (old.args != new.args or not agent.env.items() <= old.env.items()):
            warn(f"{name} is running; its new args and env apply from its next start")
        return structs.replace(old, args=new.args, env=env)

    return [member(agent) for agent in file.agent]


async def _running(crew: Crew, member: Member, seat: Pane | None) -> bool:
    if not (seat and member.address and member.address.is_at(seat)):
        return False
    return (await crew.watcher.look(seat.id)).profile is not None


async def _stand_in(crew: Crew, team: Team, member: Member, roster: Roster) -> Pane | None:
    """An agent that already runs under the member's name, as bare `mozyo` leaves them."""
    for pane in windows_named(roster.session(team.session), member.name):
        if not pane.member and (profile := (await crew.watcher.look(pane.id)).profile):
            own_env = member.env.keys() - builder.environment().keys() - {"MOZYO_BRIDGE_HOME"}
            if profile.name != member.kind or member.args or own_env or member.cwd != team.root:
                raise MozyoError(
                    f"window {pane.name} already runs {profile.name}, but not as the team file describes it; "
                    "exit it or rename the window, then try again"
                )
            return pane
    return None


def _store(crew: Crew, stored: list[Member], wanted: list[Member]) -> None:
    known = {member.name: member for member in stored}
    for member in wanted:
        if old := known.pop(member.name, None):  # Its hooks may have changed other fields meanwhile.
            crew.teams.update(old, **launching.differences(old, member))
        else:
            crew.teams.put_member(member)
    for member in known.values():
        crew.teams.remove_member(member)


def _side_panes(file: TeamFile | None, extras: Sequence[str]) -> list[SidePane]:
    panes, asked = file.pane if file else (), set(map(fold, extras))
    if unknown := asked - {fold(pane.name) for pane in panes}:
        raise MozyoError(f"the team has no [[pane]] named {min(unknown)!r}; name a preset or file that has")
    return [pane for pane in panes if not pane.optional or fold(pane.name) in asked]


async def _open_sides(crew: Crew, team: Team, sides: list[SidePane]) -> None:
    if not sides:
        return
    names = await crew.sessions.side_panes()
    present = {names.get(pane.id): pane for pane in await crew.watcher.panes() if pane.repo == team.root}
    for side in sides:
        tags = {"@mozyo_side": side.name, "@mozyo_repo": team.root}
        launch = Launch(
            side.name, ["/bin/sh", "-c", side.command], Path(team.root), builder.environment(), tags
        )
        if not (pane := present.get(side.name)):
            await crew.sessions.open(team.session, launch, tiled=team.layout == "tiled")
        elif pane.dead:
            await crew.sessions.respawn(pane, launch)
