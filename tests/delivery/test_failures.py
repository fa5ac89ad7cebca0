"""Dead, departed and stalled receivers, and senders that are killed."""

import json
import signal
from contextlib import suppress

import psutil
import pytest

from lab import wait_until
from values import verdict


def supervisors(world):
    return [each for each in world.processes() if "supervise" in command_line(each)]


def command_line(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def kill(scene):
    for process in scene.processes():
        process.kill()


def test_a_dead_pane_is_refused_even_if_it_dies_at_the_last_moment(scene):
    pane = scene.start()
    scene.world.tmux("set", "-g", "remain-on-exit", "on")
    sender, release = scene.paused(1, "before", *scene.notify(1))
    kill(scene)
    pane.wait(lambda: pane.format("#{pane_dead}") == "1")
    release()
    assert verdict(scene.outcome(sender)) == verdict(scene.send(2)) == ("blocked", "target_unavailable")
    assert pane.format("#{pane_dead}") == "1"


def test_an_agent_that_exited_to_a_shell_gets_nothing_even_by_force(scene):
    pane = scene.start(wrapper=("sh", "-c", '"$@" 2>/dev/null; PS1= exec sh', "sh"))
    kill(scene)
    scene.wait_state("not_agent")
    for flags in ([], ["--force"]):
        outcome = scene.send(1, "--prompt", "; touch canary ;", *flags)
        assert verdict(outcome) == ("blocked", "target_not_agent")
    assert "mozyo:" not in pane.screen()
    assert not (scene.world.project / "canary").exists()


@pytest.mark.parametrize("tries", [1, 2])
def test_text_that_lands_after_the_timeout_is_cleared(scene, tries):
    # tmux wakes a stopped program that is its own child, so the agent runs under a wrapper.
    pane = scene.start(wrapper=("sh", "-c", '"$@"; true', "sh"), size=(80, 40))
    stopped = scene.processes()
    for process in stopped:
        process.suspend()
    for _ in range(tries):
        assert verdict(scene.send(1, "--landing-timeout", "0.3")) == ("blocked", "marker_timeout")
    for process in stopped:
        process.resume()
    wait_until(lambda: not supervisors(scene.world))
    assert "mozyo:" not in pane.screen()
    assert verdict(scene.send(1)) == ("sent", "ok")
    assert scene.journals() == [1]


@pytest.mark.parametrize("size", [(120, 40), (40, 12)], ids=str)
def test_a_sender_killed_at_any_step_leaves_exactly_one_copy(scene, size):
    scene.start(size=size)
    steps = [(write, when) for write in ((1, 2) if size[0] > 40 else (1, 4)) for when in ("before", "after")]
    for journal, step in enumerate(steps):
        sender, release = scene.paused(*step, *scene.notify(journal))
        sender.kill()
        sender.wait()
        release()  # Its tmux client lives on, and may yet write.
        scene.world.mozyo("outbox")  # Any later command starts the supervisor.
        scene.wait_prompt(f"journal={journal}:")
        wait_until(lambda: json.loads(scene.world.mozyo("outbox", "--json").stdout) == [])
    assert scene.journals() == list(range(len(steps)))


def test_a_signalled_sender_clears_its_text_and_tells_the_truth(scene):
    pane = scene.start()
    for journal, (signum, write, expected) in enumerate(
        [
            (signal.SIGINT, 1, ("blocked", "interrupted")),
            (signal.SIGHUP, 1, ("blocked", "interrupted")),
            (signal.SIGTERM, 2, ("sent", "ok")),
        ]
    ):
        sender, release = scene.paused(write, "after", *scene.notify(journal))
        sender.send_signal(signum)
        release()
        assert verdict(scene.outcome(sender)) == expected
        assert expected[0] == "sent" or "mozyo" not in pane.cursor_line()
    assert scene.journals() == [2]


def test_a_killed_supervisor_is_replaced_by_the_next_command(world, practice):
    sender, receiver = practice("claude"), practice("codex")
    receiver.type("a draft")
    receiver.wait_text("a draft")
    world.mozyo("broadcast", "hello", sender=sender)
    for process in wait_until(lambda: supervisors(world)):
        process.kill()
    wait_until(lambda: not supervisors(world))
    receiver.keys("C-u")
    world.mozyo("list")
    assert len(receiver.wait(receiver.prompts)) == 1
    wait_until(lambda: not supervisors(world))
