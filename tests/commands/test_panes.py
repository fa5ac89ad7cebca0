"""list, id, resolve, init, read, type, keys and message."""

import sqlite3
from contextlib import closing

import pytest
from commands.checks import output, refusal, rows

from lab import World


def test_list_and_id(world, mozyo):
    world.window("日本語", "cat", session="other")
    table = rows(output(world.mozyo("list", env={"LANG": "", "LC_ALL": "C"})))
    assert table[0] == ["TARGET", "LOCATION", "PROCESS", "WINDOW", "CWD"]
    assert table[1] == ["%1", "other:0.0", "cat", "日本語", str(world.project)]
    assert [row[:2] for row in table[2:]] == [["%0", "work:0.0"]]
    assert output(mozyo("id")) == "%0\n"
    assert "TMUX_PANE" in refusal(world.mozyo("id"))


def test_resolve(world, mozyo, codex):
    world.window("shell", "sh")
    for target, answer in {"codex": codex.id, "work:1.0": "work:1.0"}.items():
        assert output(mozyo("resolve", target)) == f"{answer}\n"
    for target, cause in {
        "%99": "no pane",
        "wor:1.0": "no pane",
        "work:1.7": "no pane",
        "shell": "no agent",
    }.items():
        assert cause in refusal(mozyo("resolve", target))
    world.window("codex", "cat")
    assert "several windows" in refusal(mozyo("resolve", "codex"))


def test_names_never_resolve_across_sessions(world, mozyo, practice):
    practice("codex", session="work-v2")
    assert "mozyo init codex" in refusal(mozyo("resolve", "codex"))
    assert "inside a tmux session" in refusal(world.mozyo("resolve", "codex"))


def test_grouped_sessions_share_their_agents(world, mozyo, codex):
    world.tmux("new-session", "-d", "-s", "a-view", "-t", "work")
    assert rows(output(mozyo("broadcast", "hello")))[0][:3] == ["codex", codex.id, "sent"]
    output(mozyo("notify-codex", "--issue", 1, "--journal", 2, "--target", "a-view:codex"))
    assert len(codex.prompts()) == 2 and "at:work:0.0]" in codex.prompts()[0]


def test_init(world, mozyo):
    shell = world.window("shell", "sh")
    assert "already named claude" in refusal(mozyo("init", "claude", shell.id))
    assert "mozyo list" in refusal(mozyo("init", "codex", "claude"))
    named = output(world.mozyo("init", "codex", sender=shell))
    assert named == f"initialized {shell.id} as codex (renamed window work:1 -> codex)\n"
    assert shell.format("#W") == "codex"


def test_read_joins_wrapped_lines_and_adds_history(world):
    pane = world.window("text", "sh", "-c", "read _; seq 100; printf '%060d\\n' 7; cat", size=(40, 10))
    pane.keys("Enter")
    pane.wait_text("0007")
    lines = output(world.mozyo("read", pane.id, 5)).split()
    assert lines == [*map(str, range(89, 101)), f"{7:060}"]
    assert output(world.mozyo("read", pane.id, 10**12)).split()[0] == "1"


def test_type_and_keys_work_a_shell_and_only_keys_submit(world, mozyo):
    shell = world.window("shell", "sh", "-c", "cat > typed")
    for step in (("type", shell.id, "-x a\nb\x03;"), ("keys", shell.id, "-", ";", "Enter")):
        output(mozyo("read", shell.id))
        assert output(mozyo(*step)) == ""
    assert shell.wait((world.project / "typed").read_text) == "-x a b␃;-;\n"


@pytest.mark.parametrize(("scope", "own"), [("-w", ""), ("-p", "on")])
def test_keys_reach_one_synchronized_pane_and_leave_its_setting(world, mozyo, scope, own):
    shell = world.window("shell", "sh", "-c", "cat > typed")
    other = world.tmux("split-window", "-dPF", "#{pane_id}", "-t", shell.id, "env", "cat")
    for pane in (shell.id, other):
        world.tmux("set", scope, "-t", pane, "synchronize-panes", "on")
    output(mozyo("read", shell.id))
    output(mozyo("keys", shell.id, "x", "Enter"))
    shell.wait_text("x")
    assert "x" not in world.pane(other).screen()
    assert world.tmux("show", "-pv", "-t", shell.id, "synchronize-panes") == own


def test_a_read_allows_its_reader_one_send_for_a_while(world, mozyo, codex):
    assert "mozyo read" in refusal(mozyo("type", "codex", "unread"))
    output(mozyo("read", "codex"))
    refusal(world.mozyo("message", "codex", "another's read", sender=codex))
    assert output(mozyo("message", "codex", "hello")) == ""
    refusal(mozyo("keys", "codex", "x"))
    output(mozyo("read", "codex"))
    with closing(sqlite3.connect(world.home / ".mozyo_bridge/state/mozyo.db")) as db, db:
        db.execute("UPDATE reads SET made = made - 301")
    refusal(mozyo("message", "codex", "too late"))
    [prompt] = codex.prompts()
    assert prompt.startswith("[mozyo-bridge from:claude pane:%0 at:work:0.0] hello")
    assert "Say something" in codex.screen()


def test_a_read_counts_on_its_own_server_only(world, mozyo, claude):
    output(mozyo("read", claude.id))
    with World() as other:
        twin = other.window("claude", "cat")
        home = {"MOZYO_BRIDGE_HOME": world.home / ".mozyo_bridge"}
        assert "mozyo read" in refusal(other.mozyo("type", claude.id, "x", sender=twin, env=home))


@pytest.mark.parametrize("force", [(), ("--force",)])
def test_message_never_writes_into_a_shell(world, mozyo, force):
    shell = world.window("codex", "sh")
    output(mozyo("read", "codex"))
    assert "target_not_agent" in refusal(mozyo("message", "codex", "; touch canary", *force))
    assert "canary" not in shell.screen()


def test_message_can_leave_its_text_unsubmitted(mozyo, codex):
    output(mozyo("read", "codex"))
    assert "empty" in refusal(mozyo("message", "codex", " "))
    assert output(mozyo("message", "codex", "think first", "--no-sub")) == ""
    codex.wait_text("think first")
    assert codex.prompts() == []
