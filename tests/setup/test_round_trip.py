"""After `mozyo setup` and `mozyo`, the real agents notify each other unprompted, and can do no more."""

import json

import pytest
from commands.checks import output

from lab import Shell, World

pytestmark = pytest.mark.real


@pytest.fixture(params=["global", "project"])
def world(request):
    with World(real=True) as world:
        profiles = world.home / ".config/mozyo-bridge/agents"
        profiles.mkdir(parents=True)
        (profiles / "claude.toml").write_text('command = ["claude", "--permission-mode", "manual"]')
        output(world.mozyo("setup", "--scope", request.param))
        output(world.mozyo("--no-attach"))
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
