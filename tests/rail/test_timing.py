"""Deadlines, concurrency and cancellation, at exact virtual times."""

import time

import pytest
import trio
from msgspec import structs

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.doctor import DEADLINE, Section
from mozyo_bridge.core.erase import DELETE, RIGHT
from mozyo_bridge.core.message import Options, Reason, Status

NEVER = 1e9


async def test_a_send_takes_the_agents_own_time_and_no_fixed_sleep(rig, autojump_clock):
    terminal = rig.Terminal(1, lag=0.01)
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal)
    assert outcome.status is Status.SENT
    assert 2 * 0.01 < trio.current_time() < 0.035
    assert terminal.written[1:] == ["\t"]
    assert 10 <= outcome.timings_ms["marker"] < 15


async def test_the_submit_delay_is_kept_and_followed_by_another_look(rig, autojump_clock):
    terminal = rig.Terminal(1)
    async with rig.crew(terminal) as crew, trio.open_nursery() as nursery:
        nursery.start_soon(lambda: rig.send(crew, terminal, submit_delay=1.0))
        await trio.sleep(0.9)
        terminal.type("mine")
    assert (terminal.prompts, terminal.draft) == ([], "mine")


async def test_an_unseen_paste_times_out_without_a_key(rig, autojump_clock):
    terminal = rig.Terminal(1, lag=NEVER)
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal, landing_timeout=2.0)
    assert (outcome.status, outcome.reason) == (Status.BLOCKED, Reason.MARKER_TIMEOUT)
    assert trio.current_time() == pytest.approx(2.0, abs=0.12)
    assert len(terminal.written) == 1


async def test_queue_enter_submits_an_unseen_paste_after_the_timeout(rig, autojump_clock):
    terminal = rig.Terminal(1, lag=60)
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal, mode="queue-enter")
    assert (outcome.status, outcome.reason) == (Status.SENT, Reason.QUEUE_ENTER)
    assert trio.current_time() == pytest.approx(5.0, abs=0.12)
    await trio.sleep(60)
    assert len(terminal.prompts) == 1


async def test_a_lost_submit_key_is_uncertain_and_never_pressed_again(rig, autojump_clock):
    terminal = rig.Terminal(1)
    terminal.misreads = {"\t": [""]}
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal)
        await crew.rail.drain("/s", terminal.id)
    assert (outcome.status, outcome.reason) == (Status.UNCERTAIN, Reason.UNCONFIRMED)
    assert (terminal.written.count("\t"), terminal.draft) == (1, "")


async def test_an_old_copy_on_screen_is_no_receipt(rig, autojump_clock):
    terminal = rig.Terminal(1)
    async with rig.crew(terminal) as crew:
        assert (await rig.send(crew, terminal)).status is Status.SENT
        terminal.lag = NEVER
        assert (await rig.send(crew, terminal)).reason is Reason.MARKER_TIMEOUT


async def test_one_stuck_pane_delays_no_other_and_looks_are_shared(rig, autojump_clock):
    terminals = [rig.Terminal(n, lag=NEVER if n == 0 else 0.01) for n in range(32)]
    ended = []
    async with rig.crew(*terminals) as crew:

        def report(outcome):
            ended.append((outcome.status, trio.current_time(), crew.tmux.observations))

        await sending.broadcast(crew, "hello", [each.id for each in terminals], Options(), report)
    assert [status for status, *_ in ended] == [Status.SENT] * 31 + [Status.BLOCKED]
    assert ended[30][1] < 0.05
    assert ended[30][2] < 25


async def test_messages_to_one_pane_keep_their_order(rig, autojump_clock):
    terminal = rig.Terminal(1)
    async with rig.crew(terminal) as crew, trio.open_nursery() as nursery:
        for n in range(8):
            nursery.start_soon(rig.send, crew, terminal, f"number {n}")
            await trio.sleep(0.005)
    assert [prompt.split()[3] for prompt in terminal.prompts] == list("01234567")


@pytest.mark.parametrize("size", [(120, 40), (30, 10)], ids=str)
async def test_a_send_cancelled_at_any_moment_leaves_nothing_or_was_sent(rig, autojump_clock, size):
    ends = set()
    for moment in range(0, 100, 2):
        terminal = rig.Terminal(1, *size)
        async with rig.crew(terminal) as crew:
            outcome = None
            with trio.move_on_after(moment / 1000):
                outcome = await rig.send(crew, terminal, "a message that is a few rows long in a small pane")
            outcome = outcome or next(iter(crew.rail.interrupted), None)
            assert crew.outbox.waiting() == []
        await trio.sleep(1)
        ends.add(outcome and outcome.status)
        assert terminal.draft == ""
        assert len(terminal.prompts) == bool(outcome and outcome.status is Status.SENT)
    assert ends == {None, Status.BLOCKED, Status.SENT}


@pytest.mark.parametrize(("age", "alerts", "left"), [(119, 0, 1), (121, 1, 1), (86401, 1, 0)])
async def test_a_held_message_alerts_once_after_two_minutes_and_expires_after_a_day(
    rig, autojump_clock, age, alerts, left
):
    terminal = rig.Terminal(1, lag=0)
    terminal.type("a draft")
    async with rig.crew(terminal) as crew:
        outcome = await rig.send(crew, terminal)
        (entry,) = crew.outbox.waiting()
        aged = structs.replace(entry.message, created=time.time() - age, id="aged")
        await crew.rail.withdraw(outcome.id, Reason.CANCELLED)
        crew.outbox.add(aged, aged.to)
        crew.outbox.record(aged, outcome)
        for _ in range(2):
            await crew.rail.drain("/s", terminal.id)
        assert (len(crew.tmux.alerts), len(crew.outbox.waiting())) == (alerts, left)
        assert left or crew.outbox.get("aged").outcome.reason is Reason.EXPIRED
    assert terminal.written == []


async def test_checks_run_together_and_a_stuck_one_is_cut_off(rig, autojump_clock):
    async def slow():
        await trio.sleep(DEADLINE - 1)
        return Section("ok")

    async with rig.crew() as crew:
        found = await crew.doctor.examine({"a": slow, "b": slow, "stuck": trio.sleep_forever})
    assert {name: section.status for name, section in found.items()} == {
        "a": "ok",
        "b": "ok",
        "stuck": "error",
    }
    assert trio.current_time() == DEADLINE


async def test_a_stalled_agent_gets_no_second_removal_when_its_pane_is_resized(rig, autojump_clock):
    terminal = rig.Terminal(1, width=40)
    async with rig.crew(terminal) as crew:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: rig.send(crew, terminal, submit_delay=1.0))
            await trio.sleep(0.5)
            terminal.type("mine")
            while not terminal.agent.after:
                await trio.sleep(0.001)
            terminal.lag = 60
        terminal.width = 100
        await crew.rail.drain("/s", terminal.id)
    await trio.sleep(60)
    assert sum(DELETE in keys for keys in terminal.written) == 1
    assert terminal.draft == "mine"


async def test_a_removal_that_a_dialog_swallows_moves_no_selection_and_is_repeated(rig, autojump_clock):
    terminal = rig.Terminal(1)
    async with rig.crew(terminal) as crew:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: rig.send(crew, terminal, submit_delay=1.0))
            await trio.sleep(0.5)
            terminal.type("mine")
            while DELETE not in "".join(terminal.written):
                await trio.sleep(0.001)
            terminal.agent.dialog = True
        assert not terminal.written[-1].replace(DELETE, "").replace(RIGHT, "")
        terminal.type("n")
        await trio.sleep(1)
        await crew.rail.drain("/s", terminal.id)
    assert (terminal.agent.before, terminal.agent.after) == ("mine", "")
