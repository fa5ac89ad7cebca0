"""A task goes to each real agent, which uses the team's tools and finishes it with no permission prompt."""

import json

import pytest

from lab import Shell, Tool, World, wait_until

TEAM = """
[[agent]]
name = "conductor"
kind = "claude"
args = ["--permission-mode", "manual"]
worktree = true

[[agent]]
name = "coder"
kind = "codex"
# A script cannot see, as a model does, that a server is still starting.
args = ["-c", "mcp_servers.mozyo.required=true"]
"""
LONG = "認証を直す。" * 2800


def tool(name, **arguments):
    return Tool(f"mcp__mozyo__{name}", arguments)


def tools(agent):
    return (
        tool("dev_issue_create", title=f"idea of {agent}", after=[2]),
        tool("dev_issue_list"),
        tool("pipeline_status"),
        tool("team_report", status="Blocked", detail=f"{agent} is stuck"),
    )


@pytest.mark.real
def test_real_agents_take_tasks_and_report():
    with World(real=True) as world:
        model = world.model
        (world.root / "team.toml").write_text(TEAM)
        world.run("git", "-c", "user.name=lab", "-c", "user.email=lab", "commit", "--allow-empty", "-m", "x")
        (world.project / ".claude").mkdir()
        line = {"statusLine": {"type": "command", "command": "echo my own line"}}
        (world.project / ".claude/settings.local.json").write_text(json.dumps(line))
        model.on("[mozyo:task:1]", *tools("codex"), Shell("mozyo report 完了 'it builds' --task 1"))
        model.on("[mozyo:task:2]", *tools("claude"), Shell("mozyo report error 'no key'"))
        for command in (
            ("setup",),
            ("task", "add", "build it", "--body", "two\nlines"),
            ("task", "add", "ship it", "--after", "1", "--to", "conductor"),
            ("task", "add", "read it", "--after", "2", "--body", LONG),
            ("team", "up", world.root / "team.toml", "--no-attach"),
        ):
            done = world.mozyo(*command)
            assert done.returncode == 0, done.stderr
        assert model.wait_prompt("[coder] Blocked: codex is stuck", 40).agent == "claude"
        assert model.wait_prompt("[coder] Complete: it builds").agent == "claude"
        wait_until(lambda: "\tfailed\t" in world.mozyo("task", "list").stdout)
        tasks = {task["title"]: task for task in json.loads(world.mozyo("task", "list", "--json").stdout)}
        assert [
            [tasks[t][key] for key in ("holder", "status", "detail")] for t in ("ship it", "build it")
        ] == [
            ["conductor", "failed", "no key"],
            ["coder", "done", "it builds"],
        ]
        for agent in ("codex", "claude"):
            _, listed, runs, reported, *_ = (each.text for each in model.tool_results if each.agent == agent)
            assert f"idea of {agent}" in tasks
            assert f"idea of {agent}" in listed
            assert LONG in listed
            assert "runs" in runs
            assert "sent" in reported
        # Claude Code takes a worktree's local settings from the main checkout.
        world.pane(":conductor").wait_text("my own line")
