"""The gate: what a handoff asks of the tracker before anything is typed, and tells it afterwards.

A tracker is slow, so the rail gets no look from before the gate and takes its own.
"""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import trio
from msgspec import structs

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Message, Outcome, Reason, Receipt, Status
from mozyo_bridge.handoff import notes, receipts
from mozyo_bridge.host import gh, trackers
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.host.trackers.tracker import NoEntry

if TYPE_CHECKING:
    from mozyo_bridge.handoff.notify import Handoff


async def send(crew: Crew, handoff: "Handoff", message: Message) -> Outcome:
    """Send a message that has its address and has passed every local check."""
    assert message.to
    if not handoff.writes_note:
        outcome = await _submit(crew, handoff, message, None)
    else:
        try:
            text = notes.text_of(handoff.note, handoff.note_file)
        except MozyoError as error:
            return crew.rail.refuse(message, Reason.INVALID_ARGS, str(error))
        # Until its message is stored, a call's key cannot stop a repeat from writing a second note.
        with Lock(crew.home, f"notes{message.to.pane[1:]}", message.to.socket) as lock:
            await lock.wait_taken()
            outcome = await _submit(crew, handoff, message, text)
    outcome = await sending.follow(crew, outcome, message.options)
    return outcome if outcome.duplicate else await _recorded(crew, outcome)


async def _submit(crew: Crew, handoff: "Handoff", message: Message, text: str | None) -> Outcome:
    assert message.to
    if earlier := crew.outbox.earlier(message, message.to):
        return structs.replace(crew.rail.standing(earlier), duplicate=True)
    anchor, writes, note = handoff.anchor, handoff.writes_note or handoff.record, None
    try:
        tracker = (trackers.required if writes else trackers.configured)(anchor.source)
        if tracker and text:
            note = notes.Note(crew.store, tracker, anchor, text, message)
            message = handoff.pointing(message, await note.write(), verified=True)
        elif tracker and handoff.verify:
            await tracker.read(anchor)
            message = handoff.pointing(message, anchor, verified=True)
    except NoEntry as error:
        return crew.rail.refuse(message, Reason.INVALID_ANCHOR, str(error))
    except MozyoError as error:
        if writes or not isinstance(error, gh.NoGh):
            way_past = "" if writes else ". To send unchecked, add --no-verify"
            return crew.rail.refuse(message, Reason.TRACKER_UNAVAILABLE, f"{error}{way_past}")
        tracker = None
    if tracker and handoff.record:
        receipt = Receipt(tracker.site, str(Path.cwd()), handoff.record_command)
        message = structs.replace(message, receipt=receipt)
    outcome = await crew.rail.send(message)
    if note and outcome.status is not Status.BLOCKED:
        note.spend()
    return outcome


async def _recorded(crew: Crew, outcome: Outcome) -> Outcome:
    """Post the record of a message that has ended. What cannot be posted now is the supervisor's."""
    entry = crew.outbox.get(outcome.id)
    if not entry or entry.open or not entry.message.receipt:
        return outcome
    try:
        with suppress(MozyoError):
            await receipts.post(crew, entry)
    except trio.Cancelled:
        crew.rail.interrupted.append(outcome)
        raise
    return crew.rail.standing(crew.outbox.get(outcome.id) or entry)
