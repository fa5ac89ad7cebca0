"""Doctor's checks of what is running: the panes, their screens and the outbox."""

import shlex
import shutil
import time
from pathlib import Path

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.doctor import Section
from mozyo_bridge.actors.rail import ALERT_AFTER
from mozyo_bridge.core.message import explain
from mozyo_bridge.core.pane import PAIR, Pane, windows_named
from mozyo_bridge.core.profile import State
from mozyo_bridge.handoff.status import held


async def check_tmux(crew: Crew, target: Path, session: str | None = None) -> Section:
    """Whether the pair is in place in `session`, by default the caller's."""
    data: dict[str, object] = {"tmux_pane": crew.caller or ""}
    if not shutil.which("tmux"):
        detail = "tmux is not installed"
        install = "brew install tmux" if shutil.which("brew") else "sudo apt-get install tmux"
        return Section("missing", data | {"detail": detail}, lines=[detail], next_action=[install])
    roster = await crew.roster_or_empty()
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


async def check_screens(crew: Crew) -> Section:
    """Whether the screen of each agent on the server is understood."""
    panes = {pane.id: pane for pane in (await crew.roster_or_empty()).panes} if shutil.which("tmux") else {}
    looks = await crew.watcher.look_all(list(panes.values()))
    agents = [(look.pane, look.profile.name, look.state) for look in looks if look.pane and look.profile]
    actions = [f"mozyo read {pane.id} 0" for pane, _, state in agents if state is State.UNKNOWN]
    return Section(
        "warning" if actions else "ok" if agents else "skipped",
        {"panes": [{"id": pane.id, "agent": agent, "state": state} for pane, agent, state in agents]},
        lines=[f"{pane.id} {pane.location} {agent}: {state}" for pane, agent, state in agents],
        next_action=actions,
    )


async def check_outbox(crew: Crew) -> Section:
    """Whether the store opens, and no message has been held for long."""
    messages = held(crew)
    stuck = [message for message in messages if message.created < time.time() - ALERT_AFTER]
    return Section(
        "warning" if stuck else "ok",
        {"held": len(messages), "stuck": [message.id for message in stuck]},
        head=f"held={len(messages)}",
        lines=[f"{message.id} for {message.receiver}: {explain(message.reason)}" for message in stuck],
        next_action=[f"mozyo log {message.id}" for message in stuck],
    )
