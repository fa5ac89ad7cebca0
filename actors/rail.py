"""SendRail: the only writer to panes. One queue per pane, panes in parallel.

A pane's queue is its open messages in the outbox, oldest first. Whoever holds the pane's lock
works through it, so a sender also delivers what is ahead of its own message, and may find its own
delivered by another. Being interrupted and having been killed take the same way out: the next
holder of the lock reads the trace and the screen, and clears up.
"""

import sys
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import trio
from msgspec import structs

from mozyo_bridge.actors.courier import Commander, Courier, Verdict
from mozyo_bridge.actors.mailbox import Worker
from mozyo_bridge.actors.sweeper import Sweeper
from mozyo_bridge.actors.watcher import PaneWatcher
from mozyo_bridge.core.attempt import bracketed
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import (
    Address,
    Label,
    Message,
    Options,
    Outcome,
    Reason,
    Status,
    conclude,
    explain,
    new_id,
)
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.text import defuse, one_line
from mozyo_bridge.host.locks import pane_lock
from mozyo_bridge.host.log import Log
from mozyo_bridge.host.outbox import Entry, Outbox
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.tmux import Tmux

ALERT_AFTER, EXPIRE_AFTER = 120.0, 86400.0
_TURN = 30.0
"""How long a sender waits for the pane's lock before it leaves its message to the supervisor."""
_CLEANUP = 10.0
_FRESH = 0.03


class SendRail(Worker):
    def __init__(self, tmux: Tmux, watcher: PaneWatcher, home: Home, outbox: Outbox, log: Log) -> None:
        super().__init__()
        self._tmux, self._watcher, self._home, self._outbox, self._log = tmux, watcher, home, outbox, log
        self._jobs = 0
        self.interrupted: deque[Outcome] = deque(maxlen=1000)
        """What became of the latest sends that were cancelled, and so could not return it."""

    async def send(self, message: Message, look: Look | None = None) -> Outcome:
        """Store the message and try to deliver it. `look` is the caller's, if it has just taken one."""
        to, stale = message.to, trio.current_time() + _FRESH
        assert to
        if earlier := self._outbox.add(message, to):
            return structs.replace(self.standing(earlier), duplicate=True)

        async def serve() -> None:
            await self._serve(to.socket, to.pane, message.id, look if trio.current_time() < stale else None)

        try:
            await self._exclusive(to.socket, to.pane, serve, _TURN if message.options.defer else None)
        except BaseException:
            with trio.move_on_after(_CLEANUP, shield=True):
                self.interrupted.append(await self.withdraw(message.id, Reason.INTERRUPTED))
            raise
        entry = self._outbox.get(message.id)
        assert entry
        return entry.outcome or self._settle(entry, Verdict(Status.DEFERRED, Reason.QUEUED))

    async def drain(self, socket: str, pane: str) -> None:
        """Take one turn at the pane's queue, unless someone else is at it."""
        await self._exclusive(socket, pane, partial(self._serve, socket, pane), 0)

    async def withdraw(self, message_id: str, reason: Reason) -> Outcome:
        """End a message unsent. If it has gone out meanwhile, the outcome says so."""
        found = self._outbox.get(message_id)
        if found is None or found.message.to is None:
            raise MozyoError(f"there is no message {message_id!r}; `mozyo outbox` lists those that are held")
        to = found.message.to

        async def recall() -> None:
            if (entry := self._outbox.get(message_id)) and entry.open:
                await self._recall(entry, to, reason)

        await self._exclusive(to.socket, to.pane, recall)
        return self.standing(self._outbox.get(message_id) or found)

    def refuse(
        self, message: Message, reason: Reason, detail: str | None = None, screen: str = ""
    ) -> Outcome:
        """The outcome for a message that fails a check before it is stored."""
        outcome = conclude(message, Status.BLOCKED, reason, {}, detail)
        self._log.note(message, outcome, screen)
        return outcome

    def standing(self, entry: Entry) -> Outcome:
        return entry.outcome or conclude(entry.message, Status.DEFERRED, Reason.QUEUED, {})

    async def command(self, to: Address, text: str, wanted: Callable[[Look], bool]) -> Verdict:
        """Submit a profile's command to an idle agent, if no message waits and it is still `wanted`."""
        message = Message(new_id(), time.time(), Label(to.name), Options(), None, to, text)
        verdict = Verdict(Status.DEFERRED, Reason.QUEUED)

        def still(look: Look) -> bool:
            return not self._outbox.queue(to.socket, to.pane) and wanted(look)

        async def write() -> None:
            nonlocal verdict
            verdict = await Commander(self._tmux, self._watcher, self._outbox, message, still).deliver()

        await self._exclusive(to.socket, to.pane, write, _TURN)
        return verdict

    async def type(self, pane: Pane, text: str) -> None:
        """Put text in any pane, unchecked and unsubmitted. Only an agent can take newlines as text."""

        async def write() -> None:
            look = await self._watcher.look(pane.id)
            data = bracketed(defuse(text)) if look.profile else one_line(text)
            if data and not await self._tmux.write(_writable(look, pane), data, exact=False):
                raise MozyoError(f"pane {pane.id} changed just now, and nothing was typed; read it again")

        await self._exclusive(pane.socket, pane.id, write)

    async def press(self, pane: Pane, keys: Sequence[str]) -> None:
        async def write() -> None:
            await self._tmux.press(_writable(await self._watcher.look(pane.id), pane), keys)

        await self._exclusive(pane.socket, pane.id, write)

    async def _exclusive(
        self, socket: str, pane: str, job: Callable[[], Awaitable[None]], patience: float | None = None
    ) -> None:
        """Run `job` as the pane's only writer, if that can be had within `patience` seconds."""

        async def locked() -> None:
            with pane_lock(self._home, socket, pane) as lock:
                with trio.move_on_after(float("inf") if patience is None else patience) as waiting:
                    await lock.wait_taken()
                if not waiting.cancelled_caught:
                    await job()

        self._jobs += 1
        try:
            await self._do(locked, lane=pane)
        finally:
            self._jobs -= 1
            if not self._jobs or "structlog" in sys.modules:
                self._log.flush()

    async def _serve(self, socket: str, pane: str, last: str | None = None, look: Look | None = None) -> None:
        """Work through the pane's queue, as far as the message `last`."""
        queue = self._outbox.queue(socket, pane)
        if last:
            ids = [entry.message.id for entry in queue]
            queue = queue[: ids.index(last) + 1] if last in ids else []
        elif not queue:
            for trace in self._outbox.traces(socket, pane):
                trace = structs.replace(trace, withdrawn=True)
                look = await self._watcher.look(pane, force=trace.force)
                await Sweeper(self._tmux, self._watcher, self._outbox, trace).sweep(look)
        obstacle: Verdict | None = None
        for entry in queue:
            to, age = entry.message.to, time.time() - entry.message.created
            assert to
            if age > EXPIRE_AFTER:
                await self._recall(entry, to, Reason.EXPIRED)
                continue
            courier = Courier(self._tmux, self._watcher, self._outbox, entry, to)
            verdict = obstacle or await courier.deliver(look if len(queue) == 1 else None)
            parked = verdict.reason is Reason.RECOVERING
            obstacle = verdict if verdict.status is Status.DEFERRED and not parked else None
            await self._report(
                entry, self._settle(entry, verdict, {"queue": round(age * 1000, 1), **courier.timings})
            )
            if obstacle and age > ALERT_AFTER and not entry.alerted:
                self._outbox.mark_alerted(entry.message)
                await self._alert(
                    f"a message for {to.name} is held: {explain(verdict.reason)} (mozyo outbox)"
                )

    async def _recall(self, entry: Entry, to: Address, reason: Reason) -> None:
        verdict = await Courier(self._tmux, self._watcher, self._outbox, entry, to).recall()
        await self._report(entry, self._settle(entry, verdict or Verdict(Status.BLOCKED, reason)))

    def _settle(self, entry: Entry, verdict: Verdict, timings: dict[str, float] | None = None) -> Outcome:
        message, before = entry.message, entry.outcome
        refused = verdict.status is Status.DEFERRED and not message.options.defer
        status = Status.BLOCKED if refused else verdict.status
        if before and (before.status, before.reason) == (status, verdict.reason):
            return before
        total = round((time.time() - message.created) * 1000, 1)
        outcome = conclude(message, status, verdict.reason, {**(timings or {}), "total": total})
        self._outbox.record(message, outcome)
        self._log.note(message, outcome, verdict.screen)
        return outcome

    async def _report(self, entry: Entry, outcome: Outcome) -> None:
        """A sender that was told `deferred` and has left learns of a failure by a message."""
        message = entry.message
        failed = (
            outcome.status in (Status.BLOCKED, Status.UNCERTAIN) and outcome.reason is not Reason.CANCELLED
        )
        if not (failed and entry.outcome and not message.options.wait):
            return
        account = (
            f"message {message.id} to {outcome.receiver} ended as {outcome.status}. {outcome.next_action}"
        )
        if to := message.sender:
            label = Label(to.name, marker=f"[mozyo:undelivered:id={message.id}]")
            about = f" It was about {outcome.anchor.pointer}." if outcome.anchor else ""
            text = one_line(f"{label.marker} Your {account}{about}")
            self._outbox.add(Message(new_id(), time.time(), label, Options(), None, to, text), to)
        await self._alert(account)

    async def _alert(self, text: str) -> None:
        with suppress(MozyoError):  # With the server gone there is no one to tell.
            await self._tmux.alert(text)


def _writable(look: Look, pane: Pane) -> Pane:
    if look.pane is None or look.pane.dead or look.pane.input_off:
        raise MozyoError(f"pane {pane.id} is dead or takes no input; `mozyo status` shows its state")
    return look.pane
