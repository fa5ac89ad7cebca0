"""PaneWatcher: the only reader of panes. Looks that are asked for together share one tmux call."""

import math
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

import trio

from mozyo_bridge.actors.mailbox import Actor, Call, gather
from mozyo_bridge.core import screen
from mozyo_bridge.core.errors import NoServer
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Profile, State, is_shell
from mozyo_bridge.core.screen import Look
from mozyo_bridge.host import programs
from mozyo_bridge.host.tmux import MAX_CAPTURES, Tmux

Seen = tuple[list[Pane], dict[str, str]]
_RECHECK = 5.0
_AT_ONCE = 0.005
_NOTHING: tuple[float, list[Pane], dict[str, str]] = (0.0, [], {})


class Request(NamedTuple):
    capture: Collection[str]
    list_all: bool = False


class PaneWatcher(Actor[Request]):
    def __init__(self, tmux: Tmux, profiles: dict[str, Profile]) -> None:
        super().__init__()
        self._tmux = tmux
        self._profiles = profiles
        self._ahead = _NOTHING
        self._last: dict[str, tuple[object, float, Look]] = {}
        self._listing = trio.Lock()
        self._listed: tuple[float, dict[str, list[str]]] = (-math.inf, {})

    async def run(self) -> None:
        async with self._calls:
            async for first in self._calls:
                batch = [first]
                with suppress(trio.WouldBlock, trio.EndOfChannel):
                    while len(batch) < MAX_CAPTURES:
                        batch.append(self._calls.receive_nowait())
                shared = Call[None, Seen](None)
                ids = list({pane for call in batch for pane in call.request.capture})
                list_all = any(call.request.list_all for call in batch)
                await shared.answer(partial(self._tmux.observe, ids, list_all=list_all))

                async def share(shared: Call[None, Seen] = shared) -> Seen:
                    return shared.result()

                for call in batch:
                    await call.answer(share)

    async def panes(self, ahead: Collection[str] = ()) -> list[Pane]:
        """Every pane. Those of `ahead` are captured in the same call, for a look that follows at once."""
        panes, captures = await self._ask(Call[Request, Seen](Request(ahead, list_all=True)))
        self._ahead = trio.current_time() + _AT_ONCE, panes, {pane: captures[pane] for pane in ahead}
        return panes

    async def panes_if_any(self) -> list[Pane]:
        """For callers to whom no server is no error."""
        try:
            return await self.panes()
        except NoServer:
            return []

    async def history(self, pane: Pane, lines: int) -> str:
        return await self._tmux.history(pane, lines)

    async def exit_status(self, pane: Pane) -> int | None:
        """What a dead pane's program returned, or None if a signal ended it."""
        # tmux can miss the news of a child's end; running another child makes it collect them all.
        asked = ["display", "-pt", pane.id, "#{pane_dead_status}"]
        status = (await self._tmux.run(["run-shell", "true"], asked)).strip()
        return int(status) if status.isdigit() else None

    async def look(self, pane_id: str, *, force: bool = False) -> Look:
        """What the pane shows now. With `force`, any program but a shell is judged by its screen."""
        until, panes, captures = self._ahead
        if pane_id not in captures or trio.current_time() > until:
            try:
                panes, captures = await self._ask(Call[Request, Seen](Request([pane_id])))
            except NoServer:
                return Look(State.DEAD)
        self._ahead = _NOTHING
        pane = next((pane for pane in panes if pane.id == pane_id), None)
        if pane is None or pane.dead:
            return Look(State.DEAD, pane, screen=screen.plain(captures[pane_id]))
        # An unchanged obstacle is not worked out again; a pane that could be written to always is.
        seen, now = (pane, captures[pane_id], force), trio.current_time()
        before, when, look = self._last.get(pane_id, (None, now, Look(State.DEAD)))
        if seen != before or now > when + _RECHECK or look.state not in (State.DIALOG, State.DRAFT):
            look = await self._read(*seen)
            self._last[pane_id] = seen, now, look
        return look

    async def _read(self, pane: Pane, capture: str, force: bool) -> Look:
        read = partial(screen.read, pane, capture, now=datetime.now())
        profiles = self._profiles.values()
        for profile in profiles:
            if profile.runs_as(pane.command):
                return read(profile)
        # `node` may be any agent or none. A composer settles it; failing that, the process list does.
        for profile in profiles:
            if profile.may_run_in(pane.command) and (look := read(profile)).state in _AT_PROMPT:
                return look
        running = [line for line in await self._foreground(pane.tty) if not is_shell(line)]
        for profile in profiles:
            if any(profile.runs_as(line) for line in running):
                return read(profile)
        if force and running:
            looks = [read(profile) for profile in profiles]
            known = [look for look in looks if look.state in _AT_PROMPT]
            return (known or [look for look in looks if look.state is not State.UNKNOWN] or looks)[0]
        return Look(State.NOT_AGENT, pane, screen=screen.plain(capture))

    async def _foreground(self, tty: str) -> list[str]:
        """Looks share a process list, but none gets one that was begun before it asked."""
        asked = trio.current_time()
        async with self._listing:
            if self._listed[0] <= asked:
                self._listed = trio.current_time(), await programs.foreground()
        return self._listed[1].get(tty, [])

    async def look_all(self, panes: list[Pane]) -> list[Look]:
        return await gather([partial(self.look, pane.id) for pane in panes])


_AT_PROMPT = (State.IDLE, State.BUSY, State.DRAFT)
