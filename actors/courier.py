"""The part of the SendRail that carries one message: it takes the steps that `core.delivery` decides."""

import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import trio
from msgspec import Struct, structs

from mozyo_bridge.actors.sweeper import Sweeper
from mozyo_bridge.actors.watcher import PaneWatcher
from mozyo_bridge.core import attempt, delivery
from mozyo_bridge.core.delivery import TABLE, Phase, Sight, Step
from mozyo_bridge.core.message import Address, Message, Reason, Status
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.core.screen import Look
from mozyo_bridge.host import attachments, mentions
from mozyo_bridge.host.outbox import Entry, Outbox, Trace
from mozyo_bridge.host.tmux import Tmux

_KEYS = {"Enter": "\r", "Tab": "\t"}
_REDRAW = 1.5
"""How long a screen may make no sense before it counts as unknown."""
_CONFIRM = 5.0
_ECHO = 0.5
_ATTEMPTS, _LONGER = 3, 1.0
"""A key misses when the agent is short of time, so each new attempt waits this much longer before it."""
_MAX_RACES, _BACK_OFF = 50, 0.03
"""Writes in a row that may be refused. They outlast the quiet that is due after a person's key."""


class Verdict(Struct, frozen=True):
    status: Status
    reason: Reason
    screen: str = ""


class Courier:
    """Lives for one turn at one message, under its pane's lock."""

    def __init__(self, tmux: Tmux, watcher: PaneWatcher, outbox: Outbox, entry: Entry, to: Address) -> None:
        self._tmux, self._watcher, self._outbox = tmux, watcher, outbox
        self._message, self._to = entry.message, to
        self._held = entry.outcome is not None
        self._trace: Trace | None = None
        self._pasted = 0
        self._before_key: Look | None = None
        self._attempts = 0
        self._blind = False
        self.timings: dict[str, float] = {}
        self._enter(Phase.LOOK, 0 if self._held else _REDRAW)

    async def deliver(self, look: Look | None = None) -> Verdict:
        """`look` saves the first one, if the caller has just taken it."""
        self._look = look or await self._observe()
        verdict = await self._recover() or await self._follow_table()
        trace = self._trace
        if (
            trace
            and verdict.status not in (Status.SENT, Status.PENDING_INPUT)
            and await self._withdraw(trace)
        ):
            return Verdict(Status.SENT, Reason.OK)
        return verdict

    async def recall(self) -> Verdict | None:
        """Take the message out of the pane. Gives a verdict if it is too late for that."""
        self._look = await self._observe()
        verdict = await self._recover()
        if self._trace and verdict and verdict.status is Status.UNCERTAIN:
            await self._withdraw(self._trace)
        return verdict

    async def _recover(self) -> Verdict | None:
        """Clear up after earlier attempts. One at this message may have been submitted after all."""
        traces = self._outbox.traces(self._to.socket, self._to.pane)
        for trace in sorted(traces, key=lambda trace: trace.message != self._message.id):
            mine = trace.message == self._message.id
            if mine and not trace.withdrawn:
                await self._wait_echo(trace)
                if await self._sweep(trace):
                    continue
                if (
                    not self._look.pane
                    or not self._to.is_at(self._look.pane)
                    or trace.pressed(self._look.pane)
                ):
                    self._trace, self._pasted = trace, len(trace.attempt.pieces)
                    self._enter(Phase.CONFIRM, _CONFIRM)
                    return await self._follow_table()
            if await self._withdraw(trace) and mine:
                return Verdict(Status.SENT, Reason.OK)
        return None

    async def _follow_table(self) -> Verdict:
        races = 0
        while races < _MAX_RACES:
            step = self._next_step()
            if step is Step.WRITE:
                if (
                    self._phase is Phase.LAND
                    and not self._pieces_left()
                    and (verdict := await self._landed())
                ):
                    return verdict
                if (races := 0 if await self._write() else races + 1) > 1:
                    await trio.sleep(_BACK_OFF)
            elif step is Step.WAIT:
                await trio.sleep(min((trio.current_time() - self._since) / 20, 0.1))
            elif step is Step.START_OVER:
                if await self._start_over():
                    return Verdict(Status.SENT, Reason.OK)
            else:
                return self._verdict(step)
            self._look = await self._observe()
        return Verdict(Status.DEFERRED, Reason.QUEUED, self._look.screen)

    def _next_step(self) -> Step:
        current = self._trace.attempt if self._trace else None
        before_key = self._before_key if self._attempts < _ATTEMPTS else None
        seen = delivery.sight(self._look, self._to, self._message.agent, current, self._pasted, before_key)
        step = TABLE[self._phase, seen][trio.current_time() >= self._deadline]
        if step is Step.TIME_OUT and self._message.options.mode == "queue-enter":
            self._blind = True
            return Step.WRITE
        return step

    def _verdict(self, step: Step) -> Verdict:
        screen = self._look.screen
        if step is Step.SENT:
            self._lap("submit")
            return Verdict(Status.SENT, Reason.QUEUE_ENTER if self._blind else Reason.OK)
        if step is Step.UNCERTAIN:
            return Verdict(Status.UNCERTAIN, Reason.UNCONFIRMED, screen)
        if step is Step.TIME_OUT:
            return Verdict(Status.BLOCKED, Reason.MARKER_TIMEOUT, screen)
        reason = delivery.why(self._look, self._to, self._message.agent)
        if self._to.team and delivery.absence(self._look, self._to, self._message.agent):
            return Verdict(Status.DEFERRED, Reason.RECOVERING, screen)
        # Once its sender has been told that a message is held, only a lost receiver ends the wait.
        hold = step is Step.HOLD or (self._held and reason is Reason.UNKNOWN_SCREEN)
        return Verdict(Status.DEFERRED if hold else Status.BLOCKED, reason, screen)

    async def _landed(self) -> Verdict | None:
        """The whole text is in the composer. Returns None if the submit key is to be pressed now."""
        options = self._message.options
        if "marker" in self.timings:
            return None
        self._lap("marker")
        if options.mode == "pending":
            return Verdict(Status.PENDING_INPUT, Reason.OK)
        assert self._look.profile
        delay = max(options.submit_delay, self._look.profile.input.pause) + _LONGER * (self._attempts - 1)
        if delay <= 0:
            return None
        await trio.sleep(delay)
        self._look = await self._observe()
        self._lap("delay")
        return await self._follow_table()

    async def _write(self) -> bool:
        """Write the next piece or the submit key, unless the pane has changed or a person is at it."""
        pane, profile = self._look.pane, self._look.profile
        assert pane and profile
        trace = self._trace = self._trace or self._begin(pane, profile)
        write = partial(self._tmux.write, pane)
        with trio.CancelScope(shield=True):
            if not self._pieces_left():
                if written := await write(self._submit_key(profile), stamp=trace.attempt.token):
                    self._before_key = self._look
                    self._enter(Phase.CONFIRM, _CONFIRM)
            elif written := await write(attempt.bracketed(trace.attempt.pieces[self._pasted])):
                self._pasted += 1
                timeout = self._message.options.landing_timeout
                self._enter(Phase.LAND, 0 if self._blind else timeout if timeout > 0 else 5.0)
        return written

    def _submit_key(self, profile: Profile) -> str:
        return _KEYS[profile.input.submit_key(busy=self._look.busy)]

    def _attempt(self, token: str, pane: Pane, profile: Profile) -> attempt.Attempt:
        text, workspace = self._message.text, Path(pane.path)
        if not attempt.fits_inline(text):
            text = attachments.attach(self._message, workspace)
        text = profile.mentions.disarm(text, cache(partial(mentions.names, profile.mentions, workspace)))
        return attempt.begin(text, token, pane, profile)

    def _begin(self, pane: Pane, profile: Profile) -> Trace:
        self._lap("look")
        self._attempts += 1
        new = self._attempt(f"[mozyo-{os.urandom(3).hex()}]", pane, profile)
        trace = Trace(self._message.id, self._to, new, self._message.options.force)
        self._outbox.leave(trace)
        return trace

    async def _start_over(self) -> bool:
        """Make room for a new attempt. Returns whether the last one turns out to have been submitted."""
        assert self._trace
        submitted = await self._withdraw(self._trace)
        self._trace, self._pasted, self._before_key, self.timings = None, 0, None, {}
        self._enter(Phase.LOOK, _REDRAW)
        return submitted

    async def _withdraw(self, trace: Trace) -> bool:
        """Give the attempt up and clear its text. Returns whether it turns out to have been submitted."""
        if not trace.withdrawn:
            trace = structs.replace(trace, withdrawn=True)
            self._outbox.leave(trace)
        await self._sweep(trace)
        return delivery.echoed(self._look, trace.attempt)

    async def _sweep(self, trace: Trace) -> bool:
        """Returns whether the trace's text was there, and is now erased."""
        sweeper = Sweeper(self._tmux, self._watcher, self._outbox, trace)
        self._look = await sweeper.sweep(self._look)
        return sweeper.erased

    async def _wait_echo(self, trace: Trace) -> None:
        """A sender that stopped right after its paste leaves text that has yet to show."""
        deadline = trio.current_time() + _ECHO
        while trio.current_time() < deadline:
            if delivery.sight(self._look, self._to, None, trace.attempt, 1) is not Sight.EMPTY:
                return
            await trio.sleep(0.02)
            self._look = await self._observe()

    async def _observe(self) -> Look:
        return await self._watcher.look(self._to.pane, force=self._message.options.force)

    def _pieces_left(self) -> bool:
        return self._trace is None or self._pasted < len(self._trace.attempt.pieces)

    def _enter(self, phase: Phase, seconds: float) -> None:
        self._phase, self._since = phase, trio.current_time()
        self._deadline = self._since + seconds
        if phase is Phase.LOOK:
            self._lap_start = self._since

    def _lap(self, name: str) -> None:
        start, self._lap_start = self._lap_start, trio.current_time()
        self.timings[name] = round((self._lap_start - start) * 1000, 1)


class Commander(Courier):
    """Carries a command of the agent's own: the one text with no marker and no token.

    It is never stored or held. Each write needs an idle agent, and the consent of `wanted`.
    """

    def __init__(
        self,
        tmux: Tmux,
        watcher: PaneWatcher,
        outbox: Outbox,
        command: Message,
        wanted: Callable[[Look], bool],
    ) -> None:
        assert command.to
        super().__init__(tmux, watcher, outbox, Entry(command, None, alerted=False, open=True), command.to)
        self._wanted = wanted

    async def deliver(self, look: Look | None = None) -> Verdict:
        verdict = await super().deliver(look)
        # With no token, a trace that outlived its text would match a person's own command.
        if self._trace and verdict.status is Status.SENT:
            self._outbox.forget(self._trace)
        return verdict

    def _next_step(self) -> Step:
        step = super()._next_step()
        unwanted = step is Step.WRITE and (self._look.busy or not self._wanted(self._look))
        return Step.HOLD if unwanted else step

    def _submit_key(self, profile: Profile) -> str:
        return _KEYS["Enter"]  # Tab would only complete the command's name.

    def _attempt(self, token: str, pane: Pane, profile: Profile) -> attempt.Attempt:
        return attempt.Attempt(token, (self._message.text,))
