"""The four actors, started together and stopped in order."""

import math
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

from mozyo_bridge.actors.doctor import Doctor
from mozyo_bridge.actors.rail import SendRail
from mozyo_bridge.actors.session import SessionActor
from mozyo_bridge.actors.watcher import PaneWatcher
from mozyo_bridge.core.errors import MozyoError, NoTarget
from mozyo_bridge.core.pane import PAIR, Pane, Roster, is_tmux_target, windows_named
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import locks, profiles, programs
from mozyo_bridge.host.log import Log
from mozyo_bridge.host.outbox import Outbox
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.teams import Teams
from mozyo_bridge.host.tmux import Tmux

_SUPERVISOR_START = 0.15


class Crew:
    """The actors for one tmux server, and what they share. `caller` is the id of our own pane."""

    def __init__(self, tmux: Tmux, home: Home, caller: str | None) -> None:
        self.tmux, self.home, self.caller = tmux, home, caller
        self.profiles = profiles.load()
        self.store = Store(home)
        self.outbox = Outbox(self.store)
        self.teams = Teams(self.store)
        self.log = Log(home)
        self.watcher = PaneWatcher(tmux, self.profiles)
        self.rail = SendRail(tmux, self.watcher, home, self.outbox, self.log)
        self.sessions = SessionActor(tmux, self.watcher, home)
        self.doctor = Doctor()
        self._found: dict[str | None, str] = {}
        self._summoned: dict[str, float] = {}

    @asynccontextmanager
    async def running(self, *, summon: bool = True) -> AsyncIterator[None]:
        actors = (self.watcher, self.rail, self.sessions, self.doctor)

        async def serve() -> None:
            # The actors stop only when their channels close: a cancelled caller needs them to clean up.
            with trio.CancelScope(shield=True):
                async with trio.open_nursery() as shielded:
                    for actor in actors:
                        shielded.start_soon(actor.run)

        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(serve)
                try:
                    yield
                finally:
                    for actor in actors:
                        actor.close()
        except BaseExceptionGroup as group:
            if len(group.exceptions) > 1:
                raise
            raise group.exceptions[0] from group.exceptions[0].__cause__
        finally:
            with suppress(MozyoError):  # The command itself has already reported an unusable home.
                self.log.flush()
                if summon and self.store.exists:
                    self.summon()
            self.store.close()

    async def roster(self, target: str | None = None) -> Roster:
        """Naming the `target` that will be looked at next saves a tmux call, if it was found before."""
        return self._seen_from_here(
            await self.watcher.panes([self._found[target]] if target in self._found else [])
        )

    async def roster_or_empty(self) -> Roster:
        return self._seen_from_here(await self.watcher.panes_if_any())

    def _seen_from_here(self, panes: list[Pane]) -> Roster:
        views = [pane for pane in panes if pane.id == self.caller]
        # Grouped sessions share their panes; $TMUX ends with the id of the session that started ours.
        origin = "$" + os.environ.get("TMUX", "").rpartition(",")[2]
        return Roster(panes, max(views, key=lambda pane: pane.session_id == origin, default=None))

    async def find(self, roster: Roster, target: str) -> Pane:
        """The pane that a name or a tmux target means. Any name but the pair's must be an agent's."""
        pane = await self._find(roster, target.strip())
        self._found[target] = pane.id
        return pane

    async def _find(self, roster: Roster, target: str) -> Pane:
        if target.startswith("%"):
            return roster.by_id(target)
        if is_tmux_target(target) and not (roster.caller and windows_named(roster.here, target)):
            return roster.by_id(await self.tmux.locate(target))
        pane = roster.by_name(target)
        if (
            fold(target) not in PAIR
            and not pane.member
            and (await self.watcher.look(pane.id)).profile is None
        ):
            raise NoTarget(f"window {target!r} runs no agent; give its pane id, {pane.id}, if you mean it")
        return pane

    def summon(self) -> None:
        """Start a supervisor for each server that has work no one is attending to."""
        unattended = {entry.message.to.socket for entry in self.outbox.unrecorded() if entry.message.to}
        unattended |= {team.socket for team in self.teams.all() if team.up and not team.lost}
        for socket, pane in self.outbox.unfinished():
            with locks.pane_lock(self.home, socket, pane) as lock:
                if lock.take():
                    unattended.add(socket)
        for socket in unattended:
            with locks.supervisor_lock(self.home, socket) as lock:
                vacant = lock.take()
            # One that we have just started has yet to take its lock.
            if vacant and time.monotonic() > self._summoned.get(socket, -math.inf) + _SUPERVISOR_START:
                self._summoned[socket] = time.monotonic()
                errors = self.home.state / "supervisor.err"
                programs.detach_self("supervise", socket, str(self.home.path), errors=errors)


@asynccontextmanager
async def open_crew(
    *,
    socket: str | Path | None = None,
    home: str | Path | None = None,
    pane: str | None = None,
    summon: bool = True,
) -> AsyncIterator[Crew]:
    """The arguments default to the environment's. On the way out, held messages get a supervisor."""
    caller = pane or (None if socket else os.environ.get("TMUX_PANE")) or None
    crew = Crew(Tmux(str(socket) if socket else None), Home(home), caller)
    async with crew.running(summon=summon):
        yield crew
