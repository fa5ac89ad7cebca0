"""The part of the SendRail that takes text of ours back out of a composer."""

import zlib
from contextlib import suppress

import trio

from mozyo_bridge.actors.watcher import PaneWatcher
from mozyo_bridge.core import delivery, erase
from mozyo_bridge.core.errors import NoTarget
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.screen import Look
from mozyo_bridge.host.outbox import Outbox, Trace
from mozyo_bridge.host.tmux import Tmux

_PAUSE = 0.25
"""A composer that is still this long has taken all our keys, and its person has paused."""
_PATIENCE = 2.0
_MAX_WRITES = 24


class Sweeper:
    def __init__(self, tmux: Tmux, watcher: PaneWatcher, outbox: Outbox, trace: Trace) -> None:
        self._tmux, self._watcher, self._outbox, self._trace = tmux, watcher, outbox, trace
        self._stamp = f"erase{trace.attempt.token}"
        self.erased = False

    async def sweep(self, look: Look) -> Look:
        """Remove what shows of the trace's attempt, and forget the trace once it is seen to be gone."""
        trace, deadline = self._trace, trio.current_time() + 2 * _PATIENCE
        if self._keys(look):
            look = await self._wait_still(look)
        for _ in range(_MAX_WRITES):
            if not ((keys := self._keys(look)) and look.pane and look.composer):
                break
            situation = erase.situation(look.composer, keys)
            stamp = f"{self._stamp}{zlib.crc32(situation.encode())}"
            if look.pane.stamp == stamp:
                break  # A stalled agent has yet to take the last keys; twice the same would delete too much.
            with trio.CancelScope(shield=True):
                written = await self._tmux.write(look.pane, keys, stamp=stamp)
            if not written and trio.current_time() > deadline:
                break  # The person types on. The trace stays, so the next look tries again.
            look = await self._wait_still(look)
        if look.pane and look.state is State.DIALOG and look.composer is None and self._begun(look):
            # It may have swallowed our last keys. Once it is answered they are spent, and may be repeated.
            with suppress(NoTarget):
                await self._tmux.stamp(look.pane, self._stamp)
        gone = delivery.absence(look, trace.to) or delivery.echoed(look, trace.attempt)
        self.erased = self._begun(look) and not gone and look.composer is not None and not self._keys(look)
        if self.erased and look.composer and look.composer.empty:
            # The agent has taken our latest keys, so every paste before them has landed too.
            for other in self._outbox.traces(trace.to.socket, trace.to.pane):
                self._outbox.forget(other)
        elif self.erased or (gone and trace.withdrawn):
            self._outbox.forget(trace)
        return look

    def _begun(self, look: Look) -> bool:
        return look.pane is not None and look.pane.stamp.startswith(self._stamp)

    def _keys(self, look: Look) -> str | None:
        trace = self._trace
        if not (look.pane and look.profile and look.composer) or look.composer.empty:
            return None
        if not trace.to.is_at(look.pane) or (trace.pressed(look.pane) and not trace.withdrawn):
            return None
        scene = look.composer, trace.attempt, look.pane.width, look.profile.input.kill
        whole = erase.after_newline(*scene) if trace.pressed(look.pane) else None
        return whole or erase.next_keys(*scene, begun=self._begun(look))

    async def _wait_still(self, look: Look) -> Look:
        since = start = trio.current_time()
        while (now := trio.current_time()) < min(since + _PAUSE, start + _PATIENCE):
            await trio.sleep(0.025)
            before, look = look, await self._watcher.look(self._trace.to.pane, force=self._trace.force)
            if look.composer != before.composer:
                since = now
        return look
