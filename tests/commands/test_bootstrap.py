"""Bare `mozyo`."""

import shlex
import shutil
import signal
import sys

import pytest
from commands.checks import output, refusal, rows

from lab import wait_until
from lab.terminal import terminal

pytestmark = pytest.mark.usefixtures("install")


def windows(world):
    return world.run("tmux", "-u", "list-windows", "-aF", "#S:#W").stdout.splitlines()


def test_starts_the_pair_once_and_then_adds_only_what_is_missing(world):
    deep = world.project / "src"
    deep.mkdir()
    first = rows(output(world.mozyo("--no-attach", cwd=deep)))
    assert first[:2] == [["session=project created=claude:%0,codex:%1"], ["INDEX", "NAME", "PROCESS"]]
    assert [row[:2] for row in first[2:4]] == [["0", "claude"], ["1", "codex"]]
    assert first[4:] == [["attach: tmux attach -t project"]]
    assert world.pane("%1").format("#{pane_current_path}") == str(world.project)

    assert output(world.mozyo()).startswith("session=project created=-\n")

    world.window("notes", session="project")
    world.tmux("kill-pane", "-t", "%0")
    assert output(world.mozyo()).startswith("session=project created=claude:%3\n")
    assert world.tmux("display", "-pt", "=project:", "#W") == "claude"
    assert windows(world) == ["project:claude", "project:codex", "project:notes"]


def test_two_at_once_make_one_pair(world):
    runs = [world.spawn("--no-attach") for _ in range(2)]
    heads = sorted(run.communicate()[0].partition("\n")[0] for run in runs)
    assert heads == ["session=project created=-", "session=project created=claude:%0,codex:%1"]
    assert windows(world) == ["project:claude", "project:codex"]


def test_attaches_on_a_terminal(world):
    with terminal(world, "mozyo") as person:
        person.wait_text("practice agent")
        assert world.tmux("list-clients", "-F", "#S:#W") == "project:claude"


def test_switches_the_client_from_inside_tmux(world):
    shell = world.window("shell", "sh")
    with terminal(world, "tmux", "attach", "-t", "work") as person:
        person.wait_text("[work]")
        shell.type("mozyo\r")
        shell.wait(lambda: person.shown() and world.tmux("list-clients", "-F", "#S:#W") == "project:claude")


def test_leaves_other_peoples_clients_alone(world):
    hidden = world.window("shell", "sh", session="detached")
    world.window("shell", "sh")
    with terminal(world, "tmux", "attach", "-t", "work") as person:
        person.wait_text("[work]")
        assert "attach: tmux attach -t project" in output(world.mozyo(sender=hidden))
        assert world.tmux("list-clients", "-F", "#S") == "work"


@pytest.mark.parametrize(
    "folder, session",
    [("my.app", "my_app"), ("a:b #{x} $y;", "a_b _{x} _y_"), ("-日本 語's", "-日本 語's")],
)
def test_any_repository_name(world, folder, session):
    (repo := world.root / folder).mkdir()
    first = output(world.mozyo(cwd=repo, env={"LANG": ""})).splitlines()
    assert first[0] == f"session={session} created=claude:%0,codex:%1"
    assert shlex.split(first[-1]) == ["attach:", "tmux", "attach", "-t", session]
    assert world.pane("%1").format("#{pane_current_path}") == str(repo)
    assert output(world.mozyo(env={"MOZYO_REPO": repo})).startswith(f"session={session} created=-\n")


def test_a_session_is_never_matched_by_prefix(world):
    world.window("claude", "cat", session="project-v2")
    output(world.mozyo())
    assert windows(world) == ["project:claude", "project:codex", "project-v2:claude"]


SETTINGS = {
    "numbers": "set -g base-index 1; set -g pane-base-index 1; set -g renumber-windows on",
    "names": "set -g allow-rename on; set -g automatic-rename on; set -g default-command 'exit 1'",
    "short-lived": "set -g destroy-unattached on; set -g default-shell /bin/sh",
    "error": "set -g default-shell /bin/zsh; set -g no-such-option on",
    "own-sessions": "new-session -s main; new-session -s project",
    "failing-hooks": "set -g after-new-window 'selectp -t %99'; set -g after-new-session 'run false'",
    "busy-hooks": "set -g after-new-window 'splitw -d cat'; set -g after-new-session 'renamew mine'",
}


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_under_peoples_own_tmux_settings(world, install, settings):
    (world.home / ".tmux.conf").write_text(settings.replace("; ", "\n") + "\n")
    install("codex", r"printf '\033krenamed\033\\'")
    output(world.mozyo())
    assert {"project:claude", "project:codex"} <= set(windows(world))
    assert "practice agent" in world.pane("=project:codex").screen()


def test_waits_for_a_slow_launcher(world, install):
    install("codex", "sleep 1")
    output(world.mozyo())
    assert "practice agent" in world.pane("=project:codex").screen()


def test_agents_get_the_callers_settings_from_an_older_server(world, install):
    world.window("shell", "sh")
    install("codex", 'echo "$MOZYO_BRIDGE_HOME $*" > seen')
    output(world.mozyo(env={"MOZYO_BRIDGE_HOME": "store"}))
    assert (world.project / "seen").read_text() == f"{world.project}/store --no-daemon\n"


def test_a_missing_agent_builds_nothing(world):
    (world.bin / "codex").unlink()
    assert "npm install -g @openai/codex" in refusal(world.mozyo())
    assert windows(world) == []


@pytest.mark.parametrize("as_itself", [False, True])
def test_an_agent_that_exits_leaves_nothing_half_built(world, install, as_itself):
    crash = "import time; print('bad config'); time.sleep(0.5); exit(1)"
    bash = shutil.which("bash")
    named = shlex.join([bash, "-c", f"exec -a codex {shlex.join([sys.executable, '-ISc', crash])}"])
    install("codex", f"exec {named}" if as_itself else "echo bad config; exit 1")
    error = refusal(world.mozyo())
    assert "codex exited" in error and "bad config" in error
    assert windows(world) == []


def test_an_interrupted_start_leaves_the_session_as_it_was(world, install):
    world.window("notes", "cat", session="project")
    install("codex", "touch waiting; read line")
    run = world.spawn()
    wait_until((world.project / "waiting").exists)
    run.send_signal(signal.SIGINT)
    run.communicate()
    assert (run.returncode, windows(world)) == (130, ["project:notes"])


def test_a_dead_agent_is_started_again_in_its_pane(world):
    (world.home / ".tmux.conf").write_text("set -g remain-on-exit on\n")
    output(world.mozyo())
    codex = world.pane("%1")
    world.run("kill", codex.format("#{pane_pid}"))
    codex.wait(lambda: codex.format("#{pane_dead}") == "1")
    assert output(world.mozyo()).startswith("session=project created=codex:%1\n")


def test_a_window_that_runs_something_else_is_left_alone(world):
    world.window("codex", "cat", session="project")
    assert "codex window" in refusal(world.mozyo())
    assert windows(world) == ["project:codex"]


def test_another_projects_session_is_refused(world):
    (twin := world.home / "project").mkdir()
    world.window("notes", "cat", session="project")
    assert "--session" in refusal(world.mozyo("--repo", "~/project"))
    assert "not a folder" in refusal(world.mozyo("--repo", twin / "typo"))
    output(world.mozyo("--rep", twin, "--sess=twin"))
    assert windows(world) == ["project:notes", "twin:claude", "twin:codex"]
