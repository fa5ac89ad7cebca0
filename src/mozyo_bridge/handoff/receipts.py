"""Receipts: delivery records that are posted to the ticket once their message has ended.

The store says which are owed. A process claims one for longer than a post can take, so that no two
post at once and a killed one's claim runs out. Whoever claims it next first looks in the ticket.
"""

import time
from contextlib import suppress

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.handoff import record
from mozyo_bridge.host import config, trackers
from mozyo_bridge.host.outbox import Entry
from mozyo_bridge.host.trackers.tracker import NoEntry, Refused

_CLAIM, _DEADLINE = 60.0, 40.0
_GIVE_UP = 2 * 86400


async def post(crew: Crew, entry: Entry) -> bool:
    """Take a turn at an ended message's record. False if this process lacks the sender's tracker."""
    message, outcome = entry.message, entry.outcome
    receipt, anchor = message.receipt, message.label.anchor
    assert outcome and receipt and anchor
    if time.time() - message.created > _GIVE_UP:
        await _give_up(crew, entry, "its tracker was out of reach")
        return True
    try:
        # In a thread, because loading the HTTP client would hold up deliveries.
        tracker = await trio.to_thread.run_sync(trackers.configured, anchor.source, receipt.folder)
        text = config.redact(record.render(outcome, receipt.command))
    except MozyoError:
        return False
    if tracker is None or tracker.site != receipt.site:
        return False
    if claims := crew.outbox.claim_record(message.id, _CLAIM):
        with trio.move_on_after(_DEADLINE), suppress(MozyoError):
            try:
                await tracker.write(anchor, text, message.id, again=claims > 1)
                crew.outbox.close_record(message.id, posted=True)
            except (NoEntry, Refused) as error:
                await _give_up(crew, entry, str(error))
    return True


async def _give_up(crew: Crew, entry: Entry, cause: str) -> None:
    crew.outbox.close_record(entry.message.id, posted=False)
    with suppress(MozyoError):
        await crew.tmux.alert(one_line(f"the record of message {entry.message.id} was not posted: {cause}"))
