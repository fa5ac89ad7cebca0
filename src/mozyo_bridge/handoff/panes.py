"""Working a pane by hand: reading it, and typing into one that has just been read."""

import time
from collections.abc import Sequence

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Options, Outcome
from mozyo_bridge.core.pane import Pane, Roster, is_tmux_target, windows_named
from mozyo_bridge.core.text import check_size

READ_LASTS = 300
_ALL_HISTORY = 2**31 - 1
"""tmux reads a larger number as none at all."""


def require_caller(roster: Roster) -> Pane:
    if roster.caller is None:
        raise MozyoError("TMUX_PANE names no pane; run this inside tmux")
    return roster.caller


async def read(crew: Crew, target: str, lines: int) -> str:
    """The pane's text. Reading entitles this caller to one send to that pane."""
    pane = await crew.find(await crew.roster(), target)
    text = await crew.watcher.history(pane, min(max(lines, 0), _ALL_HISTORY))
    crew.store.run("DELETE FROM reads WHERE made < ?", time.time() - READ_LASTS)
    crew.store.run("REPLACE INTO reads VALUES (?, ?, ?)", *_mark(crew, pane), time.time())
    return text


async def type_text(crew: Crew, target: str, text: str) -> None:
    check_size(text)
    await crew.rail.type(await _spend_read(crew, await crew.roster(), target), text)


async def press_keys(crew: Crew, target: str, keys: Sequence[str]) -> None:
    if not keys:
        raise MozyoError("name at least one key, such as Enter or C-u")
    await crew.rail.press(await _spend_read(crew, await crew.roster(), target), keys)


async def message(crew: Crew, target: str, text: str, options: Options) -> Outcome:
    roster = await crew.roster()
    require_caller(roster)
    draft = sending.free_form(roster, target, text, options)
    return await sending.dispatch(crew, roster, draft, (await _spend_read(crew, roster, target)).id)


async def name_window(crew: Crew, agent: str, target: str | None) -> Pane:
    roster = await crew.roster()
    if target and not is_tmux_target(target):
        raise MozyoError(f"give the pane to name as an id from `mozyo list`, not as {target!r}")
    pane = await crew.find(roster, target) if target else require_caller(roster)
    for other in windows_named(roster.session(pane.session), agent):
        if other.window_id != pane.window_id:
            raise MozyoError(f"window {other.location} is already named {agent}; rename or close it first")
    await crew.sessions.rename(pane, agent)
    return pane


async def _spend_read(crew: Crew, roster: Roster, target: str) -> Pane:
    pane = await crew.find(roster, target)
    with crew.store.transaction():
        made = crew.store.run("SELECT made FROM reads WHERE reader = ? AND pane = ?", *_mark(crew, pane))
        crew.store.run("DELETE FROM reads WHERE reader = ? AND pane = ?", *_mark(crew, pane))
    if not made or made[0][0] < time.time() - READ_LASTS:
        raise MozyoError(
            f"read the pane first: `mozyo read {pane.id}` allows one send in the next {READ_LASTS} seconds"
        )
    return pane


def _mark(crew: Crew, pane: Pane) -> tuple[str, str]:
    return crew.caller or "", f"{pane.socket} {pane.server} {pane.id} {pane.pid}"
