"""The `team` toolset, and the skill that teaches it."""

import json
import re
import shlex
from pathlib import Path

import pytest
from commands.checks import output

from lab import trackers, wait_until
from lab.mcp_client import Client
from mozyo_bridge.cli.app import build

SKILL = (Path(__file__).parents[2] / "skills/tmux-ops-bundle/SKILL.md").read_text()


class GitHub(trackers.GitHub):
    """With one pushed branch, and pull requests."""

    def __init__(self, folder):
        super().__init__(folder)
        self.pulls = []

    def answer(self, method, path, query, data):
        match path.removeprefix("/repos/lab/work"), method:
            case "/branches/feature%2Fx", _:
                return 200, {"name": "feature/x"}
            case "/pulls", "GET":
                return 200, [pull for pull in self.pulls if query.items() <= pull.items()]
            case "/pulls", "POST":
                self.pulls.append(data | {"number": 9, "html_url": "https://github.com/lab/work/pull/9"})
                return 201, self.pulls[-1]
        return super().answer(method, path, query, data)


def connect(world, **options):
    return Client(world, "mozyo", "mcp", "--toolsets", "team", **options)


def test_a_member_works_through_the_tools(world, team):
    team.up("codegen", "review")
    client = connect(world, sender=team.pane("codegen"))
    tools = client.tools()
    assert set(tools) == set(re.findall(r"`((?:team|dev|github|pipeline)_\w+)`", SKILL))
    reading = {name for name, tool in tools.items() if tool["annotations"].get("readOnlyHint")}
    assert reading == {"team_status", "dev_issue_list", "pipeline_status", "github_get_issue"}
    assert [agent["name"] for agent in json.loads(client.call("team_status"))["agents"]] == [
        "codegen",
        "review",
    ]

    output(world.mozyo("pipeline", "run", "review-loop", "Add login"))
    team.wait_prompt("codegen", "[mozyo:task:1]")
    assert "not a status" in client.call("team_report", status="Finished", fails=True)
    client.call("team_report", status="Complete", detail="Uses `$HOME`.", task=1)
    assert "Uses `$HOME`." in team.wait_prompt("review", "[mozyo:task:2]")
    wait_until(lambda: json.loads(client.call("pipeline_status"))["runs"][0]["steps"][1]["agent"] == "review")

    client.call("dev_issue_create", title="Long", body="あ" * 50_000, priority="p0", after=[2])
    listed = client.call("dev_issue_list")
    assert len(listed) <= 20_000 and json.loads(listed)[0]["body"].endswith("more characters)")


@pytest.mark.real
def test_github_through_the_real_gh(world):
    world.run("git", "remote", "add", "origin", "https://github.com/lab/work.git").check_returncode()
    with GitHub(world.root) as github:
        client = connect(world, env=github.env)
        github.open_issue("ログイン", "The goal.", ["mozyo"])
        for text in ("first", "second"):
            github.add(1, text)
        issue = json.loads(client.call("github_get_issue", number=1))
        assert (issue["title"], [each["text"] for each in issue["comments"]]) == (
            "ログイン",
            ["second", "first"],
        )
        assert "no issue #5" in client.call("github_get_issue", number=5, fails=True)
        assert json.loads(client.call("dev_issue_sync")) == [{"task": 1, "issue": 1, "change": "imported"}]

        assert "push it first" in client.call("github_create_pr", branch="local", title="T", fails=True)
        for _ in range(2):
            reply = client.call("github_create_pr", branch="feature/x", title="--web", body="@/x {owner}")
            assert json.loads(reply) == {"number": 9, "url": "https://github.com/lab/work/pull/9"}
        sent = [[pull[key] for key in ("head", "base", "title", "body")] for pull in github.pulls]
        assert sent == [["lab:feature/x", "trunk", "--web", "@/x {owner}"]]


def test_every_command_in_the_skill_parses():
    examples = [shlex.split(line) for line in re.findall(r"^mozyo (.+)$", SKILL, re.M)]
    assert len(examples) >= 10
    for words in examples:
        build(words[0]).parse_args(words, exit_on_error=False)
