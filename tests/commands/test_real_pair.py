"""Bare `mozyo` with the real Claude Code and the real Codex."""

import re

import pytest
from commands.checks import output

from lab import Shell, World


@pytest.mark.real
def test_each_agents_own_call_knows_its_pane():
    with World(real=True) as world:
        (world.home / ".claude").mkdir(exist_ok=True)
        (world.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash(mozyo id)"]}}')
        world.model.on("which pane", Shell("mozyo id"))
        output(world.mozyo("--no-attach"))
        for agent in ("claude", "codex"):
            pane = world.pane(f"=project:{agent}")
            output(world.mozyo("broadcast", "which pane is yours?", "--to", pane.id, "--wait"))
            results = pane.wait(lambda a=agent: [r.text for r in world.model.tool_results if r.agent == a])
            assert re.findall(r"%\d+", results[0]) == [pane.id]
