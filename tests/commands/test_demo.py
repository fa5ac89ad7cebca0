"""demo."""

import signal

from commands.checks import output

from lab import wait_until


def test_runs_without_a_terminal_and_leaves_nothing(world):
    (world.home / ".tmux.conf").write_text("kill-server\n")
    told = output(world.mozyo("demo", env={"LANG": ""}))
    assert "practice agents" in told
    assert told.index("sent (ok)") < told.index("deferred (dialog)") < told.index("All of that happened")
    wait_until(lambda: not world.processes(), explain=world.processes)
    assert not world.socket.exists() and not (world.home / ".mozyo_bridge").exists()


def test_cleans_up_when_interrupted(world):
    demo = world.spawn("demo")
    next(line for line in demo.stdout if "deferred" in line)
    demo.send_signal(signal.SIGINT)
    assert demo.communicate(timeout=30)[1] == ""
    wait_until(lambda: not world.processes(), explain=world.processes)
