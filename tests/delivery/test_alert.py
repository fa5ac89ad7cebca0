"""An alert reaches the people who are attached, as text."""

from lab import wait_until
from lab.terminal import terminal
from mozyo_bridge.host.tmux import Tmux

TEXT = "100% #{pane_id} #[fg=red] #(true) %H;"


async def test_each_client_of_a_session_sees_it(world):
    world.window("shell", "cat")
    attach = ("tmux", "attach", "-t", "work")
    with terminal(world, *attach) as first, terminal(world, *attach) as second:
        wait_until(lambda: len(world.tmux("list-clients").splitlines()) == 2)
        tmux = Tmux(str(world.socket))
        tmux.argv[0] = str(world.bin / "tmux")
        await tmux.alert(TEXT)
        seen_by = any if world.tmux("-V").startswith("tmux 3.2") else all
        wait_until(lambda: seen_by(TEXT in each.shown() for each in (first, second)), explain=first.shown)
