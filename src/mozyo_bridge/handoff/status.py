"""What a session's panes are doing, and whether its agents can be reached."""

import shlex
import shutil
from pathlib import Path

from msgspec import Struct

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.doctor import Section
from mozyo_bridge.core.errors import NoServer
from mozyo_bridge.core.message import Reason
from mozyo_bridge.core.pane import PAIR, Pane, Roster, windows_named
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


async def roster_or_empty(crew: Crew) -> Roster:
    try:
        return await crew.roster()
    except NoServer:
        return Roster([], None)


async def survey(crew: Crew, repo: str | None, session: str | None) -> SessionStatus:
    roster = await roster_or_empty(crew)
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


async def check_tmux(crew: Crew, target: Path, session: str | None = None) -> Section:
    """Whether the pair is in place in `session`, by default the caller's."""
    data: dict[str, object] = {"tmux_pane": crew.caller or ""}
    if not shutil.which("tmux"):
        detail = "tmux is not installed"
        install = "brew install tmux" if shutil.which("brew") else "sudo apt-get install tmux"
        return Section("missing", data | {"detail": detail}, lines=[detail], next_action=[install])
    roster = await roster_or_empty(crew)
    if not roster.panes and not session:
        return Section("skipped", data | {"detail": "no tmux server"}, lines=["no tmux server"])
    session = session or (roster.caller.session if roster.caller else "")
    windows = {agent: await _agent_window(crew, roster.session(session), session, agent) for agent in PAIR}
    lines = [
        f"TMUX_PANE: {crew.caller or '-'}",
        f"panes: {len(roster.panes)}",
        f"current_session: {session or '-'}",
    ]
    actions, warnings = [], []
    start = shlex.join(["mozyo", "--repo", str(target), "--session", session, "--no-attach"])
    for agent, found in windows.items():
        facts = " ".join(f"{key}={found.get(key, '-')}" for key in ("session", "window", "process", "status"))
        lines.append(f"{agent}_window: {found.get('id', '-')} {facts}")
        if found["status"] == "missing":
            actions.append(start)
        elif found["status"] != "ok" and session:
            spare = windows_named(roster.session(session), agent)[-1]
            rename = f"tmux rename-window -t {spare.id} old-{agent}"
            actions.append(rename if found["status"] == "duplicate" else f"{rename} && {start}")
    cwd = windows["claude"].get("cwd")
    if isinstance(cwd, str) and (target / ".claude/skills").is_dir() and not Path(cwd).is_relative_to(target):
        warnings.append({"kind": "claude_pane_cwd_outside_repo", "cwd": cwd, "repo": str(target)})
        lines.append(f"claude runs in {cwd}, so it does not see the skills of {target}")
        actions.append(shlex.join(["mozyo", "--repo", str(target)]))
    data |= {"panes_total": len(roster.panes), "current_session": session}
    data |= {"agent_windows": windows, "warnings": warnings}
    return Section(
        "warning" if actions else "ok", data, lines=lines, next_action=list(dict.fromkeys(actions))
    )


async def _agent_window(crew: Crew, panes: list[Pane], session: str, agent: str) -> dict[str, object]:
    if not session:
        return {"status": "unscoped"}
    match windows_named(panes, agent):
        case []:
            return {"status": "missing", "session": session}
        case [pane]:
            status = "ok" if (await crew.watcher.look(pane.id)).profile else "not-agent-process"
            place = {"session": session, "window": str(pane.window_index), "id": pane.id}
            return {"status": status, **place, "process": pane.command, "cwd": pane.path}
        case several:
            return {
                "status": "duplicate",
                "session": session,
                "windows": [str(p.window_index) for p in several],
            }
