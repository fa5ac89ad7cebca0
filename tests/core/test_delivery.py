from hypothesis import given, settings
from hypothesis import strategies as st

import values
from mozyo_bridge.core import attempt
from mozyo_bridge.core.delivery import TABLE, Phase, Sight, Step
from mozyo_bridge.core.text import defuse, skeleton

TOKEN = "[mozyo-abc123]"


def test_only_an_empty_composer_or_our_own_text_is_written_to():
    writing = {key for key, steps in TABLE.items() if Step.WRITE in steps}
    assert writing == {(Phase.LOOK, Sight.EMPTY), (Phase.LAND, Sight.OURS)}


def test_every_sight_has_a_row_and_no_wait_outlasts_its_deadline():
    wanted = {(phase, sight) for phase in (Phase.LAND, Phase.CONFIRM) for sight in Sight}
    assert wanted - set(TABLE) == {(Phase.LAND, Sight.MISSED)}  # No key has been pressed by then.
    assert all(overdue is not Step.WAIT for _, overdue in TABLE.values())


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.text(max_size=2000) | st.text("ab \n\x1b[201~\r語", max_size=2000),
    st.integers(1, 300),
    st.integers(1, 80),
)
def test_any_text_is_cut_into_harmless_pieces_that_add_up_to_it(text, width, height):
    text = f"[marker] {defuse(text)}"
    pieces = attempt.begin(
        text, TOKEN, values.pane(width=width, height=height), values.profile("codex")
    ).pieces
    assert "".join(pieces) == f"{text} {TOKEN}"
    assert pieces[-1].endswith(TOKEN)
    for piece in pieces:
        assert len(skeleton(piece)) >= attempt.DISTINCT
        pastes = (
            attempt.bracketed(piece)
            .removeprefix("\x1b[200~")
            .removesuffix("\x1b[201~")
            .split("\x1b[201~\x1b[200~")
        )
        assert "".join(pastes) == piece
        assert all(len(paste) > 1 or paste == "\n" for paste in pastes)
        assert all(len(paste) <= 400 and paste.count("\n") <= 1 for paste in pastes)
        assert not [char for char in piece if (char < " " and char not in "\n\t") or "\x7f" <= char <= "\x9f"]
