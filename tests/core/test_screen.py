import json
import re
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import values
from mozyo_bridge.core import screen
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.text import skeleton

SCREENS = Path(__file__).parent.parent / "screens"
RECORDED = sorted(SCREENS.glob("*/*.json"))
GEOMETRY = ("command", "title", "width", "height", "cursor_x", "cursor_y", "cursor_visible")


def read(path, now=values.NOW, edit=lambda capture: capture):
    recorded = json.loads(path.read_text())
    pane = values.pane(**{key: recorded[key] for key in GEOMETRY})
    return recorded, screen.read(pane, edit(recorded["screen"]), values.profile(path.parent.name), now)


def reset_at(time):
    return lambda capture: re.sub(r"(?i)\d\d?:\d\d ?[ap]m", time, capture)


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_recorded_screen_is_understood(path):
    recorded, look = read(path, edit=reset_at("9:00 AM"))
    assert look.state == recorded["state"]
    if recorded["text"] == "":
        assert look.composer.empty
    elif recorded["text"]:
        shown, typed = skeleton(look.composer.text), skeleton(recorded["text"])
        assert shown == typed or (look.composer.scrolled and shown and shown in typed)


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize(
    ("reset", "now", "state"),
    [
        ("9:40 AM", datetime(2027, 1, 2, 9, 40, 30), State.RATE_LIMITED),
        ("9:40 AM", datetime(2027, 1, 2, 9, 41, 1), State.IDLE),
        ("1am", datetime(2027, 1, 2, 23), State.RATE_LIMITED),
        ("Jan 3rd, 2027 9:40 AM", datetime(2026, 12, 30), State.RATE_LIMITED),
        ("Jan 3, 9am", datetime(2027, 1, 3, 10), State.IDLE),
        ("some time", values.NOW, State.RATE_LIMITED),
    ],
)
def test_a_usage_limit_ends_at_its_reset_time(agent, reset, now, state):
    _, look = read(SCREENS / agent / "usage_limit.json", now, reset_at(reset))
    assert look.state is state


def test_the_words_of_a_placeholder_are_a_draft_when_they_are_not_dim():
    def undim(capture):
        return capture.replace("\x1b[2m", "").replace("[0;2m", "[0m")

    for path in (SCREENS / "claude/placeholder.json", SCREENS / "codex/idle.json"):
        assert read(path)[1].state is State.IDLE
        assert read(path, edit=undim)[1].state is State.DRAFT


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(RECORDED), st.data())
def test_a_torn_screen_is_never_misread_as_ready_over_a_dialog(path, data):
    recorded = json.loads(path.read_text())
    rows = recorded["screen"].split("\n")
    kept = [row if data.draw(st.integers(0, 5)) else "" for row in rows][: data.draw(st.integers(0, 50))]
    _, look = read(path, edit=lambda _: "\n".join(kept))
    if recorded["state"] == "dialog" and recorded["text"] is None:
        assert look.state not in (State.IDLE, State.BUSY)
    else:
        assert isinstance(look.state, State)
