"""Bare `mozyo`: one session per repository, with a window for each agent."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.session import belongs, sourcing
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import PAIR, Pane, Roster, windows_named
from mozyo_bridge.host import paths, trust
from mozyo_bridge.host.builder import Launch, launch


class Started(Struct, frozen=True):
    session: str
    created: dict[str, str]
    windows: list[Pane]


def tmux_config(crew: Crew, repo: Path, explicit: Path | None, ask: trust.Ask) -> Path | None:
    """The tmux config to load, if there is one that may be."""
    if explicit:
        if not (path := paths.absolute(explicit)).is_file():
            raise MozyoError(f"tmux config not found: {path}; correct the path")
        return path
    if (own := repo / ".tmux.conf").is_file() and trust.allows(crew.store, own, ask):
        return own
    return path if (path := paths.config_dir() / "tmux.conf").is_file() else None


async def start_pair(
    crew: Crew, repo: Path, session: str | None, config: Path | None, warn: Callable[[str], None]
) -> Started:
    name = (await crew.roster_or_empty()).session_for(session or repo.name)
    plan = partial(_plan, crew, repo, name, not session)
    created = await crew.sessions.ensure(name, plan, sourcing(config, warn))
    panes = Roster(await crew.watcher.panes(), None).session(name)
    for pane in windows_named(panes, PAIR[0]):
        await crew.sessions.select(pane)
    return Started(name, created, [pane for pane in panes if pane.active])


async def _plan(crew: Crew, repo: Path, session: str, guarded: bool, panes: list[Pane]) -> list[Launch]:
    if guarded and panes and not belongs(panes, repo):
        raise MozyoError(
            f"session {session} belongs to another project ({panes[0].repo or panes[0].path}); "
            "choose a name for this one with --session"
        )
    launches = []
    for agent in PAIR:
        windows = windows_named(panes, agent)
        if len(windows) > 1:
            raise MozyoError(f"session {session} has several windows named {agent}; rename all but one")
        members = [pane for pane in panes if windows and pane.window_id == windows[0].window_id]
        if any(look.profile for look in await crew.watcher.look_all(members)):
            continue
        if windows and not windows[0].dead:
            raise MozyoError(
                f"the {agent} window of session {session} runs {windows[0].command}, not {agent}; start it "
                f"there (`{shlex.join(crew.profiles[agent].command)}`), or close the window and try again"
            )
        launches.append(launch(agent, crew.profiles[agent], repo))
    return launches
