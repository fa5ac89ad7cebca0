"""What a session's panes are doing, and whether its agents can be reached."""

from msgspec import Struct

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.message import Reason
from mozyo_bridge.core.pane import PAIR, windows_named
from mozyo_bridge.core.profile import State
from mozyo_bridge.host import paths


class PaneStatus(Struct, frozen=True):
    window: int
    name: str
    target: str
    active: bool
    process: str
    cwd: str
    agent: str | None
    state: State


class Held(Struct, frozen=True):
    id: str
    receiver: str
    target: str
    session: str
    sender: str | None
    reason: Reason
    created: float
    text: str


class SessionStatus(Struct, frozen=True):
    session: str
    exists: bool
    panes: list[PaneStatus]
    missing: list[str]
    """Those of the pair that have no window."""
    held: list[Held]


async def survey(crew: Crew, repo: str | None, session: str | None) -> SessionStatus:
    roster = await crew.roster_or_empty()
    current = roster.caller.session if roster.caller else None
    name = roster.session_for(session or current or paths.repo_root(repo).name)
    panes = roster.session(name)
    rows = [
        PaneStatus(p.window_index, p.window_name, p.id, p.active, p.command, p.path, agent, look.state)
        for p, look in zip(panes, await crew.watcher.look_all(panes), strict=True)
        for agent in [look.profile.name if look.profile else None]
    ]
    missing = [agent for agent in PAIR if not windows_named(panes, agent)]
    return SessionStatus(name, bool(panes), rows, missing, [m for m in held(crew) if m.session == name])


def held(crew: Crew) -> list[Held]:
    """Every message that has yet to go out, oldest first."""
    return [
        Held(m.id, to.name, to.pane, to.session, sender, crew.rail.standing(entry).reason, m.created, body)
        for entry in (crew.outbox.waiting() if crew.store.exists else [])
        if (to := (m := entry.message).to)
        for sender in [m.sender.name if m.sender else None]
        for body in [m.text.removeprefix(f"{m.label.marker} ")]
    ]
