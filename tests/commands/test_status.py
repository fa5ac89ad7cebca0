"""status."""

import json

from commands.checks import output, rows


def test_shows_each_agents_state_and_what_is_held(world, mozyo, codex, open_dialog):
    open_dialog(codex)
    output(mozyo("broadcast", "later"))
    text = output(mozyo("status"))
    assert rows(text)[:2] == [["session: work"], ["WINDOW", "NAME", "TARGET", "ACTIVE", "PROCESS", "CWD"]]
    assert rows(text)[3][:4] == ["1", "codex", codex.id, "1"]
    assert "  claude (%0): idle\n  codex (%1): dialog\nheld messages:\n" in text

    found = json.loads(output(world.mozyo("--session", "work", "status", "--json")))
    assert (found["ok"], [pane["state"] for pane in found["panes"]]) == (True, ["idle", "dialog"])
    assert [(held["receiver"], held["reason"]) for held in found["held"]] == [("codex", "dialog")]


def test_a_missing_session_is_unhealthy(world):
    done = world.mozyo("status")
    assert done.returncode == 1
    assert done.stdout.startswith("session: project (missing)\n  no agent windows in this session")
    assert done.stdout.endswith("result: needs attention\n")
    world.window("claude", "cat", session="project-v2")
    assert json.loads(world.mozyo("status", "--json").stdout)["exists"] is False


def test_finds_a_session_whose_name_we_would_not_have_chosen(world, practice):
    practice("claude", session="c# @home")
    assert world.mozyo("status", "--session", "c# @home").stdout.startswith("session: c# @home\n")


def test_its_advice_works_as_printed(world, mozyo, install):
    world.window("claude", "sh")
    done = mozyo("status")
    assert done.returncode == 1 and "  codex window missing" in done.stdout
    for line in done.stdout.splitlines():
        if line.startswith("  -> "):
            output(world.run("sh", "-c", line.removeprefix("  -> ")))
    assert output(mozyo("status")).endswith("result: ok\n")
