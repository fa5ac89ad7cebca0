"""A submit key that is seen to have missed leads to a new attempt. One that may yet be read never does."""

import pytest
import trio

from mozyo_bridge.core.attempt import bracketed
from mozyo_bridge.core.message import Reason, Status

NEWLINE = bracketed("\n")
PAUSING = 'submit = "Enter"\npause = 0.1'
QUEUEING = 'submit = "Enter"\nsubmit_busy = "Tab"'


@pytest.mark.parametrize(("misses", "status"), [(1, Status.SENT), (2, Status.SENT), (3, Status.UNCERTAIN)])
async def test_an_enter_that_became_a_newline_starts_over_but_not_for_ever(
    rig, autojump_clock, misses, status
):
    rig.set_input(PAUSING)
    terminal = rig.Terminal(1)
    terminal.misreads = {"\r": [NEWLINE] * misses}
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal, "two\nlines")
    assert (outcome.status, terminal.draft) == (status, "")
    assert [prompt.count("\n") for prompt in terminal.prompts] == [1] * (status is Status.SENT)
    assert terminal.written.count("\r") == min(misses + 1, 3)


async def test_a_newline_is_no_miss_for_an_agent_that_needs_no_pause(rig, autojump_clock):
    terminal = rig.Terminal(1)
    terminal.misreads = {"\t": [NEWLINE]}
    async with rig.crew(terminal) as crew:
        assert (await rig.send(crew, terminal)).status is Status.UNCERTAIN
    assert terminal.written.count("\t") == 1


@pytest.mark.parametrize(("ends", "keys"), [(True, ["\t", "\r"]), (False, ["\t"])])
async def test_a_queueing_key_has_missed_only_if_the_turn_ended(rig, autojump_clock, nursery, ends, keys):
    async def end_turn():
        await trio.sleep(1)
        terminal.agent.busy = not ends

    rig.set_input(QUEUEING)
    terminal = rig.Terminal(1)
    terminal.agent.busy, terminal.misreads = True, {"\t": [""]}
    nursery.start_soon(end_turn)
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal)
    assert outcome.status is (Status.SENT if ends else Status.UNCERTAIN)
    assert [data for data in terminal.written if data in "\t\r"] == keys
    assert (len(terminal.prompts), terminal.draft) == (ends, "")


async def test_a_key_that_a_stalled_agent_has_yet_to_read_is_no_miss(rig, autojump_clock, nursery):
    async def stall():
        await trio.sleep(0.05)
        terminal.lag = 60

    rig.set_input(PAUSING)
    terminal = rig.Terminal(1)
    nursery.start_soon(stall)
    async with rig.crew(terminal) as crew:
        assert (await rig.send(crew, terminal)).reason is Reason.UNCONFIRMED
        await trio.sleep(120)
        await crew.rail.drain("/s", terminal.id)
    assert (len(terminal.prompts), terminal.draft) == (1, "")


async def test_a_send_cancelled_after_a_miss_leaves_nothing_or_was_sent(rig, autojump_clock):
    rig.set_input(PAUSING)
    ends = set()
    for moment in range(5000, 8000, 80):
        terminal = rig.Terminal(1)
        terminal.misreads = {"\r": [NEWLINE]}
        async with rig.crew(terminal) as crew:
            outcome = None
            with trio.move_on_after(moment / 1000):
                outcome = await rig.send(crew, terminal, "two\nlines")
            outcome = outcome or crew.rail.interrupted[0]
        await trio.sleep(1)
        ends.add(outcome.status)
        assert (len(terminal.prompts), terminal.draft) == (outcome.status is Status.SENT, "")
    assert {Status.BLOCKED, Status.SENT} <= ends
