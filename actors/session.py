"""SessionActor: alone creates, renames, respawns and kills, one change at a time."""

import math
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from mozyo_bridge.actors.mailbox import Worker, gather
from mozyo_bridge.actors.watcher import PaneWatcher
from mozyo_bridge.core.errors import MozyoError, NoServer
from mozyo_bridge.core.pane import Pane, SessionExists, windows_named
from mozyo_bridge.core.profile import State
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.tmux import Tmux

if TYPE_CHECKING:
    from mozyo_bridge.host.builder import Builder, Launch

START_TIMEOUT = 20.0
_LAST_WORDS = 1.5
"""How long a screen we do not know must last to be a login page, say, and not an error before an exit."""
_LANE = "sessions"
Plan = Callable[[list[Pane]], Awaitable[Sequence["Launch"]]]
Prepare = Callable[["Builder"], Awaitable[None]]


class SessionActor(Worker):
    def __init__(self, tmux: Tmux, watcher: PaneWatcher, home: Home) -> None:
        super().__init__()
        self._tmux, self._watcher, self._home = tmux, watcher, home

    async def ensure(self, session: str, plan: Plan, prepare: Prepare | None = None) -> dict[str, str]:
        """Start what `plan` asks for, given the session's panes, and return the new panes by name.

        `prepare` runs as soon as the session exists. If any agent fails to start, all that this
        call built is removed.
        """

        async def build() -> dict[str, str]:
            with Lock(self._home, "session", session) as lock:
                await lock.wait_taken()
                try:
                    return await self._build(session, plan, prepare)
                except SessionExists:  # The user's tmux config made it, as the server started.
                    return await self._build(session, plan, prepare)

        return await self._do(build, _LANE)

    async def rename(self, pane: Pane, name: str) -> None:
        await self._do(partial(self._builder.rename, pane.id, name), _LANE)

    async def select(self, pane: Pane) -> None:
        await self._do(partial(self._builder.select, pane.id), _LANE)

    async def switch_to(self, session: str, caller: str | None) -> bool:
        """Show the session on the client that the caller's pane is seen through, if there is one."""
        if caller is None:
            return False
        with suppress(MozyoError):
            # Left to choose, tmux would fall back to a client that someone is using for other work.
            listing = ["list-clients", "-F", "#{client_activity} #{client_name} #{W:#{P:#{pane_id} }}"]
            clients = map(str.split, (await self._tmux.run(listing)).splitlines())
            if watching := [(int(used), name) for used, name, *panes in clients if caller in panes]:
                await self._tmux.run(["switch-client", "-c", max(watching)[1], "-t", f"={session}:"])
                return True
        return False

    async def source(self, path: Path) -> None:
        await self._do(partial(self._builder.source, path), _LANE)

    @cached_property
    def _builder(self) -> "Builder":
        from mozyo_bridge.host.builder import Builder  # libtmux is slow to load, and no send needs it.

        return Builder(self._tmux)

    async def _build(self, session: str, plan: Plan, prepare: Prepare | None) -> dict[str, str]:
        try:
            panes = [pane for pane in await self._watcher.panes() if pane.session == session]
        except NoServer:
            panes = []
        launches = await plan(panes)
        started: dict[str, str] = {}
        built: list[str] = []
        try:
            if panes and prepare:
                await prepare(self._builder)
            for launch in launches:
                if dead := windows_named(panes, launch.name):
                    await self._builder.respawn(dead[0].id, launch)
                    started[launch.name] = dead[0].id
                    continue
                first = not (panes or built)
                started[launch.name] = await self._builder.add_window(session, launch, first=first)
                built.append(started[launch.name])
                if first and prepare:
                    await prepare(self._builder)
            await gather([partial(self._wait_started, name, pane) for name, pane in started.items()])
        except BaseException:
            for pane in built:
                with suppress(MozyoError):
                    await self._builder.kill(pane)
            raise
        for pane in built:
            await self._builder.release(pane)
        return started

    async def _wait_started(self, name: str, pane: str) -> None:
        deadline = trio.current_time() + START_TIMEOUT
        unsettled = (State.NOT_AGENT, State.STARTING, State.UNKNOWN)
        settled = math.inf
        while (look := await self._watcher.look(pane)).state in unsettled:
            now = trio.current_time()
            settled = min(settled, now + _LAST_WORDS) if look.state is State.UNKNOWN else math.inf
            if now > min(deadline, settled):
                break
            await trio.sleep(0.03)
        if look.profile is None:
            shown = await self._watcher.history(look.pane, 20) if look.pane else ""
            said = " ".join(shown.split())[-400:] or "nothing"
            fate = (
                "exited as it started"
                if look.state is State.DEAD
                else f"did not start in {START_TIMEOUT:.0f} s"
            )
            raise MozyoError(f"{name} {fate}; run it by hand to see why. Its pane showed: {said}")
