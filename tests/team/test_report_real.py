"""A task goes to each real agent, which finishes it with no permission prompt."""

import json

import pytest

from lab import Shell, World, wait_until

TEAM = """
[[agent]]
name = "conductor"
kind = "claude"
args = ["--permission-mode", "manual"]

[[agent]]
name = "coder"
kind = "codex"
"""


@pytest.mark.real
def test_real_agents_take_tasks_and_report():
    with World(real=True) as world:
        (world.root / "team.toml").write_text(TEAM)
        world.model.on("[mozyo:task:1]", Shell("mozyo report 完了 'it builds' --task 1"))
        world.model.on("[mozyo:task:2]", Shell("mozyo report error 'no key'"))
        for command in (
            ("setup",),
            ("task", "add", "build it", "--body", "two\nlines"),
            ("task", "add", "ship it", "--after", "1", "--to", "conductor"),
            ("team", "up", world.root / "team.toml", "--no-attach"),
        ):
            done = world.mozyo(*command)
            assert done.returncode == 0, done.stderr
        assert world.model.wait_prompt("[coder] Complete: it builds", 40).agent == "claude"
        wait_until(lambda: "\tfailed\t" in world.mozyo("task", "list").stdout)
        tasks = json.loads(world.mozyo("task", "list", "--json").stdout)
        assert [(task["holder"], task["status"], task["detail"]) for task in tasks] == [
            ("conductor", "failed", "no key"),
            ("coder", "done", "it builds"),
        ]
