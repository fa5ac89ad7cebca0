"""`team up`, `team down`, `team status` and `team health`, with practice agents."""

import json
import os
import shlex
import signal

import psutil
import pytest

from lab import World, wait_until
from mozyo_bridge.demo.practice import command


def panes(world, template="#{@mozyo_member}"):
    return world.tmux("list-panes", "-a", "-F", template).split("\n")


def mozyo(world, *args, code=0, **options):
    done = world.mozyo(*args, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def git(world, *args, cwd=None):
    done = world.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_team_is_briefed_addressed_by_name_and_reported_on(world, team):
    secret = "it's $HOME; `x`\n#{pid} 秘密;"
    team.up({"name": "指揮者", "role": "conductor"}, {"name": "coder", "count": 2, "env": {"TOKEN": secret}})
    assert "split the person's goal" in team.wait_prompt("指揮者", "[mozyo team briefing] You are 指揮者")
    assert "Your reports go to 指揮者" in team.wait_prompt("coder-2", "You are coder-2")
    coder = team.pane("coder-1")
    assert psutil.Process(int(coder.format("#{pane_pid}"))).environ()["TOKEN"] == secret
    assert "TOKEN" not in coder.format("#{pane_start_command}")

    mozyo(world, "broadcast", "hello", "--to", "指揮者", sender=coder)
    assert "from:coder-1" in team.wait_prompt("指揮者", "hello")
    assert mozyo(world, "team", "health") == "ok\n"

    os.kill(int(coder.format("#{pane_pid}")), signal.SIGUSR1)
    coder.wait_text("Allow this?")
    assert mozyo(world, "team", "health", code=1) == "coder-1 waits for your answer\n"
    agents = json.loads(mozyo(world, "team", "status", "--json"))["agents"]
    assert [(a["name"], a["state"], a["context_left"], a["task"]) for a in agents] == [
        ("指揮者", "idle", None, None),
        ("coder-1", "waiting", None, None),
        ("coder-2", "idle", None, None),
    ]
    assert agents[1]["pane"] == coder.id


def test_two_at_once_tile_seventeen_agents_and_brief_each_once(world, team):
    file = team.write({"name": "w", "count": 17}, head='layout = "tiled"')
    for run in [world.spawn("team", "up", file, "--no-attach") for _ in range(2)]:
        assert (run.communicate()[1], run.returncode) == ("", 0)
    names = [f"w-{n}" for n in range(1, 18)]
    assert panes(world) == names
    assert set(panes(world, "#{window_name}")) == {"team"}
    assert min(map(int, panes(world, "#{pane_height}"))) >= 20
    for name in names:
        team.wait_prompt(name, f"You are {name},")
        assert len(team.prompts(name)) == 1


def test_up_rebuilds_a_lost_server_and_delivers_what_was_held(world, team):
    team.up("a", {"name": "b", "env": {"COLOUR": "red"}})
    team.pane("b").type("a draft")
    team.pane("b").wait_text("a draft")
    assert "deferred" in mozyo(world, "broadcast", "held for b", "--to", team.pane("b").id)
    server = psutil.Process(int(team.pane("b").format("#{pid}")))
    server.kill()
    wait_until(lambda: server not in world.processes())
    assert "session is gone" in mozyo(world, "team", "health", code=1)

    assert "started=a,b" in mozyo(world, "team", "up")
    team.wait_prompt("b", "held for b")
    assert psutil.Process(team.members()["b"].address.pid).environ()["COLOUR"] == "red"


def test_the_pair_is_taken_over_and_down_closes_only_the_teams_panes(world, team):
    for name in ("claude", "codex"):
        script = world.bin / name
        script.write_text(f"#!/bin/sh\nexec {shlex.join(command('.', world.root / name))}\n")
        script.chmod(0o755)
    mozyo(world, "--no-attach")
    mine = world.window("review", session="project")
    before = panes(world, "#{pane_pid}")

    assert "not as the team file" in mozyo(
        world, "team", "up", team.write({"name": "claude", "env": {"A": "1"}}), code=2
    )
    team.up("claude", "codex", "review", head='[[pane]]\nname = "log"\ncommand = "echo side; cat"')
    assert panes(world) == ["claude", "codex", "", "review", ""]
    assert panes(world, "#{pane_pid}")[:3] == before
    world.pane("=project:log").wait_text("side")
    wait_until(
        lambda: (world.root / "codex").exists() and "You are codex" in (world.root / "codex").read_text()
    )

    mozyo(world, "team", "down")
    assert panes(world, "#{pane_id}") == [mine.id]
    wait_until(lambda: not [p for p in world.processes() if "supervise" in p.cmdline()])
    assert panes(world, "#{pane_id}") == [mine.id]


def test_down_removes_only_worktrees_that_hold_nothing(world, team):
    file = team.write(*({"name": name, "worktree": True} for name in ("済み", "ahead", "dirty", "ignored")))
    assert "no git commit" in mozyo(world, "team", "up", file, code=2)
    assert not world.socket.exists()
    (world.project / ".gitignore").write_text(".env\n")
    git(world, "add", ".gitignore")
    git(world, "commit", "-m", "first")
    mozyo(world, "team", "up", file)
    trees = world.project / ".mozyo-bridge/worktrees"
    assert team.pane("ahead").format("#{pane_current_path}") == str(trees / "ahead")
    assert git(world, "status", "--porcelain") == ""
    for name in ("済み", "ahead"):
        git(world, "commit", "--allow-empty", "-m", name, cwd=trees / name)
    git(world, "merge", "mozyo/済み")
    (messages := trees / "済み/.mozyo-bridge/messages").mkdir(parents=True)
    (messages / ".gitignore").write_text("*\n")
    (trees / "dirty/new").touch()
    (trees / "ignored/.env").touch()

    said = mozyo(world, "team", "down")
    assert "ahead: it has unmerged commits" in said
    assert "dirty: it has uncommitted changes" in said
    assert sorted(path.name for path in trees.glob("[!.]*")) == ["ahead", "dirty", "ignored"]
    assert "started=済み,ahead,dirty,ignored" in mozyo(world, "team", "up")
    assert (trees / "dirty/new").exists()


def test_a_repositorys_file_needs_trust_for_its_content(world, team):
    team.file = world.project / ".mozyo-bridge/team.toml"
    team.file.parent.mkdir()
    team.write("a")
    assert "not trusted" in mozyo(world, "team", "up", code=2)
    assert not world.socket.exists()
    mozyo(world, "trust")
    mozyo(world, "team", "up")
    team.write("a", {"name": "b", "env": {"LD_PRELOAD": "x"}})
    assert "not trusted" in mozyo(world, "team", "up", team.file, code=2)
    assert panes(world) == ["a"]


def test_a_missing_agent_starts_nothing_and_a_failing_one_is_quoted(world, team):
    assert "codex is not installed" in mozyo(
        world, "team", "up", team.write("a", {"name": "b", "kind": "codex"}), code=2
    )
    assert not world.socket.exists()
    said = mozyo(world, "team", "up", team.write("a", {"name": "b", "args": ["--nonsense"]}), code=2)
    assert "b exited as it started" in said
    assert "TypeError" in said
    team.wait_prompt("a", "You are a,")


@pytest.mark.real
def test_each_real_agent_of_the_squad_gets_its_briefing_and_keeps_its_conversation():
    with World(real=True) as world:
        mozyo(world, "team", "up", "squad", "--no-attach")
        kinds = {"conductor": "claude", "codegen": "claude", "review": "codex", "deploy": "claude"}
        for name, kind in kinds.items():
            assert world.model.wait_prompt(f"You are {name},").agent == kind

        def conversations():
            agents = json.loads(mozyo(world, "team", "status", "--json"))["agents"]
            return all(a["state"] == "idle" and a["conversation"] for a in agents) and [
                a["conversation"] for a in agents
            ]

        before = wait_until(conversations)
        mozyo(world, "team", "down")
        mozyo(world, "team", "up", "--no-attach")
        assert wait_until(conversations) == before
        assert sum("[mozyo team briefing]" in prompt.text for prompt in world.model.prompts) == len(kinds)
