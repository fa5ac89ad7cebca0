"""SessionActor: alone creates, renames, respawns and kills, one change at a time."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import trio

from mozyo_bridge.actors.mailbox import Worker, gather
from mozyo_bridge.actors.watcher import PaneWatcher
from mozyo_bridge.core.errors import MozyoError, NoTarget
from mozyo_bridge.core.pane import Pane, SessionExists, windows_named
from mozyo_bridge.core.profile import State
from mozyo_bridge.host import terminals
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.host.paths import Home, absolute
from mozyo_bridge.host.tmux import Tmux

if TYPE_CHECKING:
    from mozyo_bridge.host.builder import Builder, Launch

START_TIMEOUT = 20.0
_LAST_WORDS = 1.5
"""How long a screen we do not know must last to be a login page, say, and not an error before an exit."""
_DYING = 2.0
_LANE = "sessions"
_TILED_WINDOW = "team"
T = TypeVar("T")
Plan = Callable[[list[Pane]], Awaitable[Sequence["Launch"]]]
Prepare = Callable[["Builder"], Awaitable[None]]


def belongs(panes: list[Pane], repo: Path) -> bool:
    """Whether the session of these panes is that project's."""
    if owner := panes[0].repo:
        return Path(owner) == repo
    folders = [absolute(pane.path) for pane in panes if pane.path]  # Unknown in a new or dead pane.
    return not folders or any(folder.is_relative_to(repo) for folder in folders)


def sourcing(config: Path | None, warn: Callable[[str], None]) -> Prepare:
    """Loads a tmux config, if there is one. A mistake in it is only warned of."""

    async def load(builder: "Builder") -> None:
        try:
            if config:
                await builder.source(config)
        except MozyoError as error:
            warn(f"{config} did not load cleanly: {error}")

    return load


class SessionActor(Worker):
    def __init__(self, tmux: Tmux, watcher: PaneWatcher, home: Home) -> None:
        super().__init__()
        self._tmux, self._watcher, self._home = tmux, watcher, home

    async def ensure(self, session: str, plan: Plan, prepare: Prepare | None = None) -> dict[str, str]:
        """Start what `plan` asks for, given the session's panes, and return the new panes by name.

        `prepare` runs as soon as the session exists. If any agent fails to start, all that this
        call built is removed.
        """
        return await self._change(session, partial(self._build, session, plan, prepare))

    async def open(
        self, session: str, launch: "Launch", *, tiled: bool, prepare: Prepare | None = None
    ) -> str:
        """Start a team's program in a new pane, which will outlive it, and return the pane's id.

        The session is made if it is missing, and `prepare` then runs.
        """

        async def build() -> str:
            panes = await self._panes(session)
            new = await self._builder.add_window(session, launch, first=not panes)
            if prepare and not panes:
                await prepare(self._builder)
            if tiled:
                await self._tile(new, panes)
            return new

        return await self._change(session, build)

    async def display(self, beside: Pane, name: str, pipes: Mapping[str, Path]) -> None:
        """Show named pipes in a new window of the pane's session. Each pane closes with its pipe's writer."""
        await self._do(partial(self._builder.add_display, f"{beside.session_id}:", name, pipes), _LANE)

    async def respawn(self, pane: Pane, launch: "Launch") -> None:
        await self._do(partial(self._builder.respawn, pane.id, launch), _LANE)

    async def tag(self, pane: Pane, tags: Mapping[str, str]) -> None:
        await self._do(partial(self._builder.tag, pane.id, tags), _LANE)

    async def side_panes(self) -> dict[str, str]:
        return await self._builder.side_panes()

    async def kill(self, pane: Pane) -> None:
        with suppress(NoTarget):
            await self._do(partial(self._builder.kill, pane.id), _LANE)

    async def end_program(self, pane: Pane) -> None:
        """Kill a program that has hung, and leave its pane."""
        terminals.kill(pane.pid)
        with trio.move_on_after(_DYING):
            while (await self._watcher.look(pane.id)).state is not State.DEAD:
                await trio.sleep(0.02)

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

    async def _change(self, session: str, build: Callable[[], Awaitable[T]]) -> T:
        async def alone() -> T:
            with Lock(self._home, "session", session) as lock:
                await lock.wait_taken()
                try:
                    return await build()
                except SessionExists:  # The user's tmux config made it, as the server started.
                    return await build()

        return await self._do(alone, _LANE)

    async def _panes(self, session: str) -> list[Pane]:
        return [pane for pane in await self._watcher.panes_if_any() if pane.session == session]

    async def _tile(self, new: str, others: list[Pane]) -> None:
        """Put the pane in the team's window. Where that is full or gone, its own window becomes the next."""
        sizes = Counter(pane.window_id for pane in others if pane.member)
        shared = [p for p in others if sizes[p.window_id] > (p.window_name != _TILED_WINDOW)]
        tiles = [pane for pane in shared if pane.window_id == shared[-1].window_id]
        if not (tiles and await self._builder.tile(new, tiles[-1].id, len(tiles) + 1)):
            await self._builder.rename(new, _TILED_WINDOW)

    async def _build(self, session: str, plan: Plan, prepare: Prepare | None) -> dict[str, str]:
        panes = await self._panes(session)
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
            await gather([partial(self.wait_started, name, pane) for name, pane in started.items()])
        except BaseException:
            for pane in built:
                with suppress(MozyoError):
                    await self._builder.kill(pane)
            raise
        for pane in built:
            await self._builder.release(pane)
        return started

    async def wait_started(self, name: str, pane: str) -> None:
        """Until the agent shows its prompt or a question. If it does not come up, the error says why."""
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
