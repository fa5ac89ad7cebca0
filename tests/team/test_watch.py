"""The dashboard."""

import pytest
from rich.cells import cell_len
from rich.console import Console

from lab import wait_until
from lab.terminal import terminal
from mozyo_bridge.cli import dashboard
from mozyo_bridge.core.team import MemberState
from mozyo_bridge.team.overview import Agent, Overview, Queued, level


def drawn(agents, selected, width, height):
    title = "[bold]長い題名[/] " * 20
    members = [
        Agent(
            f"作業者-{n}",
            "codex",
            "",
            "%1",
            MemberState.BUSY,
            n,
            level(n),
            n + 1,
            title,
            None,
            "",
            None,
            False,
            None,
        )
        for n in range(agents)
    ]
    queue = [Queued(n, title, "P0", None, "queued", True) for n in range(20)]
    team = Overview("/", "app", True, None, members, 500, queue, [], ["\x1b[2Ja waits"])
    console = Console(width=width, height=height, color_system=None)
    with console.capture() as capture:
        console.print(dashboard.frame(team, [], selected, "", width, height))
    return capture.get()


@pytest.mark.parametrize(
    ("agents", "width", "height"), [(4, 80, 24), (64, 80, 24), (64, 200, 60), (4, 60, 12)]
)
def test_a_frame_fits_and_shows_the_selection_the_keys_and_text_as_text(agents, width, height):
    shown = drawn(agents, agents - 1, width, height)
    assert len(shown.splitlines()) == height
    assert max(map(cell_len, shown.splitlines())) <= width
    for text in (f"▸ 作業者-{agents - 1}", "[bold]", "overdue", "Queue 500", "a waits", "enter jump"):
        assert text in shown
    assert "\x1b" not in shown


def test_a_tiny_terminal_still_gets_a_frame():
    assert len(drawn(4, 0, 10, 3).splitlines()) == 3


def test_context_levels():
    figures = (100, 30, 29, 10, 9, 5, 4, 0, None)
    assert " ".join(map(level, figures)) == "OK OK LOW LOW CRITICAL CRITICAL EMERGENCY EMERGENCY unknown"


def test_keys_recover_ask_before_clearing_and_jump(world, team):
    team.up("a", "b")
    with terminal(world, "mozyo", "team", "watch") as person:
        person.wait_text("2 idle")
        person.type("\x1b[Bc")
        person.wait_text("Clear the context of b")
        person.type("nr")
        person.wait_text("nothing needs recovery")
        person.type("\r")
        wait_until(lambda: person.shown() and world.tmux("list-clients", "-F", "#{@mozyo_member}") == "b")
    assert len(team.prompts("b")) == 1
