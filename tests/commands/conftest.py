import os
import shlex
import signal
from functools import partial

import pytest

from mozyo_bridge.demo.practice import command

pytest.register_assert_rewrite("commands.checks")


@pytest.fixture
def claude(practice):
    return practice("claude")


@pytest.fixture
def codex(claude, practice):
    return practice("codex")


@pytest.fixture
def mozyo(world, claude):
    """Runs `mozyo` as the agent in the claude window would."""
    inside = world.environment(claude)
    return partial(world.mozyo, env={name: inside[name] for name in ("TMUX", "TMUX_PANE")})


@pytest.fixture
def open_dialog():
    def open_in(pane):
        os.kill(int(pane.format("#{pane_pid}")), signal.SIGUSR1)
        pane.wait_text("Allow this?")

    return open_in


@pytest.fixture
def install(world):
    """Puts `claude` and `codex` on the PATH. `install(name, lines)` makes one run shell lines first."""

    def write(name, first=""):
        agent = command("FOLDER", world.root / f"{name}.jsonl")
        script = world.bin / name
        script.write_text(f"#!/bin/sh\n{first}\nexec {shlex.join(agent).replace('FOLDER', '.')}\n")
        script.chmod(0o755)

    write("claude")
    write("codex")
    return write
