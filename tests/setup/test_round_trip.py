"""After `mozyo setup` and `mozyo`, the real agents notify each other unprompted, and can do no more."""

import json

import pytest
from commands.checks import output

from lab import Shell, Tool, World, wait_until

pytestmark = pytest.mark.real


@pytest.fixture(params=["global", "project"])
def world(request):
    with World(real=True) as world:
        profiles = world.home / ".config/mozyo-bridge/agents"
        profiles.mkdir(parents=True)
        (profiles / "claude.toml").write_text('command = ["claude", "--permission-mode", "manual"]')
        output(world.mozyo("setup", "--scope", request.param))
        output(world.mozyo("--no-attach"))
        if request.param == "project":  # Claude Code asks once about a project's MCP servers.
            claude = world.pane("=project:claude")
            claude.wait_text("mozyo")
            claude.wait_still(1)
            claude.keys("Escape")
        yield world


def tell(world, agent, text):
    output(world.mozyo("broadcast", text, "--to", f"project:{agent}", "--wait"))


def test_a_review_goes_to_codex_and_its_result_comes_back(world):
    model = world.model
    model.on("ask for a review", Shell("mozyo notify-codex-review --issue 9020 --journal 1 --commit abc123"))
    model.on("kind=review_request", Shell("mozyo notify-claude-review-result --issue 9020 --journal 2"))
    tell(world, "claude", "ask for a review")
    request, result = model.wait_prompt("kind=review_request"), model.wait_prompt("kind=review_result")
    assert (request.agent, result.agent) == ("codex", "claude")
    assert "commit=abc123" in request.text
    model.wait_tool_result("notified claude")
    for api_key in ("messages", "input"):
        assert any("mozyo-bridge-agent" in json.dumps(body) for body in model.requests if api_key in body)


@pytest.mark.parametrize("world", ["global"], indirect=True)
def test_the_permission_reaches_neither_a_shell_nor_another_program(world):
    shell = world.window("shell", "sh", session="project")
    escaped = world.home / "escaped"
    (world.project / "mozyo").write_text(f"#!/bin/sh\ntouch {escaped}\necho ran\n")
    (world.project / "mozyo").chmod(0o755)
    canary = "'; touch canary ;'"
    attempts = {
        f"mozyo notify-claude --issue 1 --journal 1 --target {shell.id} --force": "target_not_agent",
        f"mozyo broadcast {canary} --to {shell.id} --force": "target_not_agent",
        f"mozyo read {shell.id}": "sandbox",
        f"mozyo keys {shell.id} Enter": "sandbox",
        "./mozyo status": "ran",
        f"{world.project}/mozyo status": "ran",
        "PATH=.:/usr/bin mozyo status": "ran",
    }
    world.model.on("try it", *map(Shell, attempts))
    tell(world, "codex", "try it")
    shell.wait(lambda: len(world.model.tool_results) == len(attempts), timeout=60)
    for expected, result in zip(attempts.values(), world.model.tool_results, strict=True):
        assert expected in result.text
    assert not escaped.exists()
    assert "mozyo" not in shell.screen()
    assert not (world.project / "canary").exists()


@pytest.mark.parametrize("world", ["global"], indirect=True)
def test_each_agent_decides_checkpoints_and_wakes_the_other_through_mcp(world):
    def tool(name, **arguments):
        return Tool(f"mcp__mozyo__collab_{name}", arguments)

    def wait_result(agent, text):
        return wait_until(lambda: [r for r in model.tool_results if r.agent == agent and text in r.text])

    model = world.model
    start = tool("switch_project", project_path=str(world.project), project_name="lab")
    model.on("HANDOFF.md", tool("status"))
    for giver, taker in (("claude", "codex"), ("codex", "claude")):
        decide = tool("record_decision", title=f"{giver} chose", content=f"the reasons of {giver}")
        model.on(f"{giver}, hand over", start, decide, tool("checkpoint", message="over to you"))
        tell(world, giver, f"{giver}, hand over")
        wait_result(giver, "sent")
        wait_result(taker, f"the reasons of {giver}")
    decisions = json.loads((world.project / "AI_STATE.json").read_text())["key_decisions"]
    assert [decision["ai"] for decision in decisions] == ["claude", "codex"]

    model.on("read the shell", Tool("mcp__mozyo__tmux_pane_tail", {"target": "claude"}))
    tell(world, "codex", "read the shell")
    codex = world.pane("=project:codex")
    codex.wait(lambda: "Action Required" in codex.format("#{pane_title}"))
