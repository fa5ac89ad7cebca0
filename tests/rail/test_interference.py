"""Whatever the text and the pane's size, and whenever a person steps in, no harm is done."""

import re

import trio
import trio.testing
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from mozyo_bridge.core.attempt import bracketed
from mozyo_bridge.core.message import Status

WORDS = st.sampled_from(["word", "a", "日本語", "x" * 45, "\n", "\n\n\n\n", " ", "   ", "[1]", "yes", "y\n"])
TEXTS = st.lists(WORDS, max_size=120).map(lambda words: f"begin {' '.join(words)} end")
SIZES = st.tuples(st.integers(24, 140), st.integers(20, 50))
SEEDED = settings(
    max_examples=100,
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def run(scenario):
    trio.run(scenario, clock=trio.testing.MockClock(autojump_threshold=0))


def bodies(terminal):
    return [re.fullmatch(r"(?s)\[.*?\] (.*) \[mozyo-\w{6}\]", prompt)[1] for prompt in terminal.prompts]


@SEEDED
@given(
    text=TEXTS, size=SIZES, moment=st.integers(0, 200), draft=st.sampled_from(["q", "my draft", "下書き ok"])
)
def test_a_persons_keys_are_neither_lost_nor_submitted(rig, text, size, moment, draft):
    async def scenario():
        terminal = rig.Terminal(1, *size)
        async with rig.crew(terminal) as crew:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(rig.send, crew, terminal, text)
                await trio.sleep(moment / 1000)
                # Keys in flight as the submit key is pressed cannot be seen by anyone: let that pass.
                while "[mozyo-" in "".join(terminal.written[-1:]) and terminal.draft.endswith("]"):
                    await trio.sleep(0.001)
                terminal.agent.feed(draft) if "[mozyo-" in "".join(terminal.written[-1:]) else terminal.type(
                    draft
                )
            await trio.sleep(1)
            await crew.rail.drain("/s", terminal.id)
            assert terminal.draft == draft
            terminal.type("\x15")
            await trio.sleep(1)
            await crew.rail.drain("/s", terminal.id)
        assert bodies(terminal) == [text]

    run(scenario)


@SEEDED
@given(text=TEXTS, size=SIZES, moment=st.integers(0, 200))
def test_a_dialog_is_never_answered(rig, text, size, moment):
    async def scenario():
        terminal = rig.Terminal(1, *size, lag=0)
        async with rig.crew(terminal) as crew:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(rig.send, crew, terminal, text)
                await trio.sleep(moment / 4000)
                terminal.state()
                terminal.agent.dialog = True
            await crew.rail.drain("/s", terminal.id)
            assert terminal.agent.dialog
            terminal.type("n")
            await crew.rail.drain("/s", terminal.id)
            assert {event.status for event in crew.log.events()} <= {
                Status.SENT,
                Status.DEFERRED,
                Status.UNCERTAIN,
            }
        assert (bodies(terminal), terminal.draft) == ([text], "")

    run(scenario)


@SEEDED
@given(text=TEXTS, size=SIZES)
def test_an_enter_that_became_a_newline_leaves_nothing_behind(rig, text, size):
    async def scenario():
        terminal = rig.Terminal(1, *size, lag=0)
        terminal.misreads = {"\r": [bracketed("\n")]}
        async with rig.crew(terminal) as crew:
            await rig.send(crew, terminal, text)
        assert (bodies(terminal), terminal.draft) == ([text], "")

    rig.set_input('submit = "Enter"\npause = 0.1')
    run(scenario)
