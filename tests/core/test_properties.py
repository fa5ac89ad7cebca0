"""Whatever text comes in, the readers and cutters of `core` keep their promises."""

import re
import unicodedata
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

import values
from mozyo_bridge.core import anchor, attempt, screen
from mozyo_bridge.core.change import parse_diff
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.text import defuse

SEEDED = settings(max_examples=150, derandomize=True, deadline=None)
PROFILES = {name: values.profile(name) for name in ("claude", "codex", "gemini", "practice")}


def made_of(*parts):
    return st.lists(st.sampled_from(parts) | st.text(max_size=2), max_size=40).map("".join)


@SEEDED
@given(
    made_of(
        "\n", "\n  ", "───\n", "═══\n", "❯\u00a0", "› ", "» ", " > ", "! ", "\x1b[2m", "\x1b[0m", "\x1b[", "↑"
    ),
    st.sampled_from(sorted(PROFILES)),
    st.integers(0, 6),
    st.integers(0, 6),
)
def test_any_screen_is_ready_only_with_an_empty_composer(capture, agent, x, y):
    pane = values.pane(cursor_x=x, cursor_y=y, cursor_visible=True)
    look = screen.read(pane, capture, PROFILES[agent], values.NOW)
    assert look.state not in (State.IDLE, State.BUSY) or look.composer.empty


@SEEDED
@given(made_of("word ", "\n", "日本語", "\x1b[201~", "x" * 500), st.integers(5, 200), st.integers(5, 60))
def test_the_pastes_add_up_to_the_text_and_hold_no_key(text, width, height):
    text = f"[marker] {defuse(text)}"
    pieces = attempt.begin(text, "[token]", values.pane(width=width, height=height), PROFILES["codex"]).pieces
    written = re.sub(r"\x1b\[200~([^\x1b]{1,400})\x1b\[201~", r"\1", "".join(map(attempt.bracketed, pieces)))
    assert written == f"{text} [token]"


@SEEDED
@given(made_of(" @", "@", "$", "src", "~/", "../", '"', " ", "。"), st.sampled_from(sorted(PROFILES)))
def test_disarming_changes_only_the_width_of_signs_and_leaves_none_armed(text, agent):
    disarmed = PROFILES[agent].mentions.disarm(text, lambda: {"src"})
    assert unicodedata.normalize("NFKC", disarmed) == unicodedata.normalize("NFKC", text)
    armed = {"claude": r"\s@(~|\"|\S*\.\.|src\s)", "codex": r"\$src\s", "gemini": r"@\S"}.get(agent)
    assert not (armed and re.search(armed, disarmed))


@SEEDED
@given(
    made_of("https://", "9", "９", "#", " ", "]", "\n"), st.sampled_from(["issue", "task_id", "anchor_url"])
)
def test_an_anchors_value_is_refused_or_cannot_end_its_marker(value, name):
    with suppress(MozyoError):
        assert not re.search(r"[\s\[\]]", anchor.tidy(name, value))


@SEEDED
@given(made_of("\\", "\\746", "\\346", "\\u", "\\x", '"'))
def test_any_quoted_file_name_is_read(name):
    assert parse_diff(f'diff --git a/x b/y\nrename from x\nrename to "{name}"\n')[0].status == "renamed"
