"""The recovery table and the transcript readers, with values."""

import json

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mozyo_bridge.core import recovery, transcript
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.recovery import Action, Condition
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.team import Member
from mozyo_bridge.core.transcript import End
from mozyo_bridge.host import paths, profiles


def member(**fields):
    return Member("/p", "a", "claude", "/p", **fields)


@pytest.fixture(scope="module")
def claude():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(paths.PRESETS / "none"))
        return profiles.load()["claude"]


def test_every_condition_has_a_row():
    assert set(recovery.TABLE) == set(Condition)


@seed(1)
@settings(max_examples=200, database=None, deadline=None)
@given(st.sampled_from(State), st.none() | st.integers(0, 100), st.floats(0, 1e6))
def test_a_live_agent_is_never_restarted_and_is_cleared_only_when_idle_and_spent(claude, state, left, lasted):
    condition = recovery.condition(member(), Look(state, profile=claude), left)
    action = recovery.action(member(), condition, 1000, 1000 + lasted)
    assert (action is Action.RESTART) == (state is State.DEAD)
    assert (action is Action.CLEAR) == (state is State.IDLE and left is not None and left < 10)


@pytest.mark.parametrize(
    ("status", "action"), [(0, Action.LEAVE), (1, Action.RESTART), (None, Action.RESTART)]
)
def test_only_a_clean_exit_stays_down(status, action):
    condition = recovery.condition(member(), Look(State.DEAD), None, exit_status=status)
    assert recovery.action(member(), condition, 1000, 1000) is action


def test_restarts_back_off_and_stop_unless_one_lasted():
    def action(attempts, since, waited):
        return recovery.action(
            member(attempts=attempts, attempted=1000), Condition.CRASHED, since, since + waited
        )

    assert [action(3, 1001, 1.9), action(3, 1001, 2)] == [Action.NONE, Action.RESTART]
    assert [action(6, 1001, 0), action(6, 1031, 0)] == [Action.LEAVE, Action.RESTART]


def test_unread_input_is_given_twenty_seconds():
    deaf = recovery.condition(member(), Look(State.IDLE), None, ignored=True)
    assert [recovery.action(member(), deaf, 1000, now) for now in (1019, 1020)] == [
        Action.NONE,
        Action.RESTART,
    ]


def test_the_person_is_told_once():
    assert recovery.action(member(), Condition.LIMITED, 0, 0) is Action.TELL
    assert recovery.action(member(told="LIMITED"), Condition.LIMITED, 0, 1e6) is Action.NONE


def test_an_answer_is_the_end_of_the_turn_that_took_the_marker():
    def said(text, kind="text"):
        content = [{"type": kind, kind: text}]
        return {"type": "assistant", "message": {"stop_reason": "end_turn", "content": content}}

    rows = [
        {"type": "queue-operation", "content": "[m] question"},
        {"type": "user", "message": {"content": [{"type": "tool_result", "content": "[m]"}]}},
        said("old"),
        {"type": "user", "message": {"content": "[m] question"}},
        said("a helper's") | {"isSidechain": True},
        said("hmm", "thinking"),
        said("new"),
    ]
    lines = [json.dumps(row).encode() for row in rows]
    assert transcript.answer(transcript.events(lines[:-1], "claude"), "[m]") is None
    assert transcript.answer(transcript.events(lines, "claude"), "[m]") == End("new")


WORDS = st.sampled_from(["type", "user", "message", "content", "text", "payload", "task_complete", "error"])
ROWS = st.recursive(
    st.none() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner),
    max_leaves=8,
)


@seed(1)
@settings(max_examples=100, database=None, deadline=None)
@given(ROWS, st.binary(max_size=8), st.sampled_from(["claude", "codex"]))
def test_a_row_of_any_shape_gives_text_or_nothing(content, junk, form):
    rows = [content, {"type": "user", "message": {"content": content}}, {"payload": content}]
    found = transcript.events([junk, *(json.dumps(row).encode() for row in rows)], form)
    assert all(isinstance(event.text, str) for event in found)
