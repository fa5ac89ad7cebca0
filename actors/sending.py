"""Sending: from a target and a text to an outcome. Every kind of message takes this way to the rail."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import trio
from msgspec import structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.core import delivery
from mozyo_bridge.core.errors import MozyoError, NoTarget
from mozyo_bridge.core.message import Address, Label, Message, Options, Outcome, Reason, Status, new_id
from mozyo_bridge.core.pane import Pane, Roster
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.text import check_size, defuse, one_line

Refusal = tuple[Reason, str]
Preflight = Callable[[Pane, Look], Refusal | None]


def header(caller: Pane | None) -> str:
    """The marker of a free-form message: who it is from."""
    place = f"from:{caller.name} pane:{caller.id} at:{caller.location}" if caller else "from:outside"
    return one_line(f"[mozyo-bridge {place}]")


def compose(label: Label, options: Options, caller: Pane | None = None, text: str = "") -> Message:
    """A message that has yet to be addressed. Its marker comes first, so it cannot start with `!` or `/`."""
    check_size(text)
    sender = Address.of(caller) if caller else None
    return Message(
        new_id(), time.time(), label, options, sender, None, f"{label.marker} {defuse(text).strip()}"
    )


async def dispatch(
    crew: Crew, roster: Roster, message: Message, target: str, preflight: Preflight | None = None
) -> Outcome:
    addressed = await address(crew, roster, message, target, preflight)
    if isinstance(addressed, Outcome):
        return addressed
    return await follow(crew, await crew.rail.send(*addressed), message.options)


async def address(
    crew: Crew, roster: Roster, message: Message, target: str, preflight: Preflight | None = None
) -> tuple[Message, Look] | Outcome:
    """The message with its receiver, and how that looks now; or the refusal."""
    try:
        pane = await crew.find(roster, target)
    except NoTarget as error:
        return crew.rail.refuse(message, Reason.TARGET_UNAVAILABLE, str(error))
    to = Address.of(pane)
    look = await crew.watcher.look(pane.id, force=message.options.force)
    message = structs.replace(message, to=to, agent=look.profile.name if look.profile else None)
    if preflight and (refusal := preflight(pane, look)):
        return crew.rail.refuse(message, *refusal)
    if absent := delivery.absence(look, to):
        return crew.rail.refuse(message, absent, screen=look.screen)
    return message, look


async def follow(crew: Crew, outcome: Outcome, options: Options) -> Outcome:
    """Leave a held message to the supervisor, and wait for its end if that was asked."""
    if outcome.status is not Status.SENT:
        crew.summon()
    while options.wait and outcome.status is Status.DEFERRED:
        try:
            await trio.sleep(0.2)
        except trio.Cancelled:
            crew.rail.interrupted.append(outcome)  # It stays held.
            raise
        crew.summon()
        entry = crew.outbox.get(outcome.id)
        assert entry
        outcome = crew.rail.standing(entry)
    return outcome


async def send(crew: Crew, target: str, text: str, options: Options) -> Outcome:
    """Send free-form text to one agent."""
    roster = await crew.roster(target)
    return await dispatch(crew, roster, free_form(roster, target, text, options), target)


async def wake(crew: Crew, agent: str, text: str) -> Outcome | None:
    """Send to the other pane of this session that is named after `agent`, or is the only one to run it."""
    roster = await crew.roster()
    agents = await _other_agents(crew, roster)
    for found in (
        [pane for pane, _ in agents if pane.name == agent],
        [p for p, kind in agents if kind == agent],
    ):
        if len(found) == 1:
            return await dispatch(crew, roster, free_form(roster, agent, text, Options()), found[0].id)
    return None


async def broadcast(
    crew: Crew,
    text: str,
    targets: Sequence[str],
    options: Options,
    report: Callable[[Outcome], None] | None = None,
) -> list[Outcome]:
    """Send to `targets`, or to every other agent of the session, all at once.

    `report` hears of each outcome as soon as it is known.
    """
    roster = await crew.roster()
    receivers: dict[str, str] = {}
    for target in targets:
        try:
            pane = await crew.find(roster, target)
            receivers[pane.id] = pane.name
        except NoTarget:
            receivers[target] = target
    if not targets:
        receivers = {pane.id: pane.name for pane, _ in await _other_agents(crew, roster)}
        if not receivers:
            raise NoTarget("no other pane of this session runs an agent; start them with `mozyo`")

    async def deliver(message: Message, target: str) -> Outcome:
        outcome = await dispatch(crew, roster, message, target)
        if report:
            report(outcome)
        return outcome

    return await gather(
        [
            partial(deliver, free_form(roster, name, text, options), target)
            for target, name in receivers.items()
        ]
    )


async def _other_agents(crew: Crew, roster: Roster) -> list[tuple[Pane, str]]:
    """The session's panes that run an agent, but for the caller's, each with its profile's name."""
    others = [pane for pane in roster.here if pane.id != crew.caller]
    looks = await crew.watcher.look_all(others)
    return [(pane, look.profile.name) for pane, look in zip(others, looks, strict=True) if look.profile]


def free_form(roster: Roster, receiver: str, text: str, options: Options) -> Message:
    if not text.strip():
        raise MozyoError("the message is empty; give some text")
    return compose(Label(receiver, marker=header(roster.caller)), options, roster.caller, text)
