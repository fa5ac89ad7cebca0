"""What the supervisor does about a team of practice agents, and what it leaves alone."""

import json
import os
import signal
import sys

import psutil
import pytest

from lab import wait_until
from mozyo_bridge.demo import practice
from mozyo_bridge.host.teams import Teams


@pytest.fixture
def alerts(world):
    """The lines that the user's own alert command has been given."""
    log, config = world.root / "alerts", world.home / ".config/mozyo-bridge/config.toml"
    config.parent.mkdir(parents=True)
    command = ["sh", "-c", f'printf "%s\\n" "$0" >> {log}']
    config.write_text(f"[alerts]\ncommand = {json.dumps(command)}\n")
    log.touch()
    return lambda: log.read_text().splitlines()


def kill(team, name):
    """Returns once it runs again."""
    before = team.members()[name].address
    os.kill(before.pid, signal.SIGKILL)
    wait_until(lambda: team.members()[name].address != before)


def wrap(world, script):
    """Have practice agents started by a shell script that gets its command line."""

    command = ["sh", "-c", script, "sh", *practice.command(world.project, world.root / "inbox")]
    profile = world.home / ".config/mozyo-bridge/agents/practice.toml"
    profile.parent.mkdir(parents=True, exist_ok=True)
    profile.write_text(f"command = {json.dumps(command)}\n")


def test_a_crash_and_a_killed_window_are_mended_with_the_same_environment(world, team):
    team.up("a", {"name": "b", "env": {"COLOUR": "青 $x"}})
    kill(team, "b")
    before = team.members()["b"].address
    world.tmux("kill-window", "-t", before.pane)
    wait_until(lambda: team.members()["b"].address.pane != before.pane)
    process = psutil.Process(team.members()["b"].address.pid)
    assert (process.environ()["COLOUR"], process.cwd()) == ("青 $x", team.root)


def test_a_clean_exit_stays_down_until_it_is_named(world, team):
    wrap(world, '"$@"; exit 0')
    team.up("a", "b")
    before = team.members()["b"].address
    psutil.Process(before.pid).children()[0].terminate()
    wait_until(lambda: team.members()["b"].down)
    assert "stays down" in world.mozyo("team", "recover").stdout
    assert team.members()["b"].address == before
    assert world.mozyo("team", "recover", "b").stdout == "b: started afresh\n"
    assert not team.members()["b"].down


def test_restarts_stop_with_an_alert(team, alerts):
    team.up("a", "b")
    Teams(team.store).update(team.members()["b"], attempts=6, attempted=sys.maxsize)
    os.kill(team.members()["b"].address.pid, signal.SIGKILL)
    assert wait_until(alerts)[0].startswith("[project] b crashed after 6 restarts, and stays down")
    assert team.members()["b"].down


def test_a_dialog_is_told_once_and_left_alone(team, alerts):
    team.up("a", "b")
    team.wait_prompt("a", "briefing")
    asking = team.members()["a"].address
    os.kill(asking.pid, signal.SIGUSR1)
    wait_until(alerts)
    kill(team, "b")
    assert alerts() == ["[project] a waits for your answer"]
    assert "Allow this?" in team.pane("a").screen()


def test_a_lost_server_waits_for_a_person_and_keeps_held_messages(world, team, alerts):
    team.up("a", "b")
    team.wait_prompt("a", "briefing")
    team.pane("a").type("half a thought")
    team.pane("a").wait_text("half a thought")
    assert "deferred" in world.mozyo("broadcast", "kept for later", "--to", team.pane("a").id).stdout
    world.tmux("kill-server")
    assert "session is gone" in wait_until(alerts)[0]
    assert world.run("tmux", "list-sessions").returncode
    assert world.mozyo("team", "recover").stdout.count("started afresh") == 2
    assert team.wait_prompt("a", "kept for later")


def test_an_agent_that_leaves_our_text_unread_is_restarted_by_hand(world, team):
    wrap(world, '"$@"; exit 1')  # tmux would wake a stopped child of its own
    team.up("a")
    team.pane("a").wait_text("noted")
    before = team.members()["a"].address
    [agent] = psutil.Process(before.pid).children()
    agent.suspend()
    assert world.mozyo("team", "recover").stdout == "nothing needs recovery\n"
    sent = world.mozyo("broadcast", "hello", "--to", before.pane, "--landing-timeout", "0.1")
    assert "marker_timeout" in sent.stdout + sent.stderr
    assert world.mozyo("team", "recover").stdout == "a: started afresh\n"
    assert team.members()["a"].address.pid != before.pid
    assert agent not in world.processes()
