"""The front doors of a review, with scripts in place of the agents."""

import json

import pytest
from commands.checks import output, refusal

from lab import wait_until
from lab.mcp_client import Client
from mozyo_bridge.cli.supervise import review_branch
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.team.runs import ActionRequest

FINDING = {"severity": "warning", "file": "app.py", "line": 3, "title": "Wrong value", "detail": "Use 4."}


@pytest.fixture(autouse=True)
def _changed(world, branch):
    branch(world)


def agents(world, text, then="true"):
    """Both say `text` and end their turn, in a stream that either one's reader understands."""
    events = [
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        {"type": "turn.completed"},
    ]
    (world.root / "events").write_text("".join(json.dumps(event) + "\n" for event in events))
    for name in ("claude", "codex"):
        (world.bin / name).write_text(f"#!/bin/sh\ncat {world.root}/events\n{then}\n")
        (world.bin / name).chmod(0o755)


def test_a_plan_needs_no_agent_and_a_review_needs_both(world):
    plan = json.loads(output(world.mozyo("review", "work", "--dry-run", "--json", "--focus", "a,b")))
    assert (plan["changed_lines"], plan["files"], plan["viewpoints"]) == (200, 1, ["a", "b"])
    assert (plan["codex_reviewers"], plan["reasoning"]) == (1, "high")
    assert "install claude and codex" in refusal(world.mozyo("review", "work"))
    agents(world, "", then=f"touch {world.root}/asked")
    assert "pull request" in refusal(world.mozyo("review", "work", "--post"))
    assert not (world.root / "asked").exists()


def test_panes_show_plain_text_in_the_background_and_close_when_we_are_killed(world):
    agents(world, "\x1b[2Jreading", then="exec sleep 600")
    shell = world.window("shell", "sh")
    world.tmux("set", "-g", "remain-on-exit", "on")
    review = world.spawn("review", "work", sender=shell)
    wait_until(lambda: len(world.tmux("list-panes", "-a").splitlines()) == 3)
    for pane in world.tmux("list-panes", "-t", "work:mozyo-review", "-F", "#{pane_id}").split():
        world.pane(pane).wait_text("␛[2Jreading")
    assert world.pane("work:").id == shell.id
    review.kill()
    review.communicate()
    wait_until(lambda: world.tmux("list-panes", "-aF", "#{pane_id}") == shell.id)


def test_a_review_is_a_background_job(world):
    agents(world, json.dumps({"findings": [FINDING]}))
    client = Client(world, "mozyo", "mcp", "--toolsets", "review")
    job = client.call("review_start", targets=["work"])
    wait_until(lambda: "Wrong value" in client.call("review_status", job_id=job))
    assert "Wrong value" not in client.call("review_status", job_id=job, offset=10_000)
    assert client.close() == 0


async def test_the_pipeline_action(world, monkeypatch):
    for name, value in (world.env | {"MOZYO_BRIDGE_HOME": str(world.home / "mozyo")}).items():
        monkeypatch.setenv(name, value)
    request = ActionRequest(str(world.project), 1, "review", 1, "title", "work", "")
    agents(world, "nonsense")
    with pytest.raises(MozyoError, match="incomplete"):
        await review_branch(request)
    agents(world, json.dumps({"findings": [FINDING]}))
    passed, report = await review_branch(request)
    assert not passed and "W-1" in report
