"""The skill, and the repository as a place to install it from."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from lab import World
from mozyo_bridge import __version__
from mozyo_bridge.cli.app import build

REPO = Path(__file__).parents[2]
SKILL = REPO / "skills/mozyo-bridge-agent"
DESCRIPTION = re.search(r"^description: (.{60})", (SKILL / "SKILL.md").read_text(), re.M)[1]


def tree(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_plugin_has_the_programs_version():
    manifest = json.loads((REPO / ".claude-plugin/plugin/.claude-plugin/plugin.json").read_text())
    assert manifest["version"] == __version__


def test_the_skill_links_to_each_of_its_references():
    linked = set(re.findall(r"\(references/(.+?)\)", (SKILL / "SKILL.md").read_text()))
    assert linked == {path.name for path in (SKILL / "references").iterdir()}
    assert linked == {"workflow.md", "safety.md", "project-map.md", "release.md"}


def test_every_command_that_we_teach_parses():
    pages = [*SKILL.rglob("*.md"), *(REPO / "presets/rules").rglob("*.md")]
    pattern = re.compile(r"^ *mozyo (.+)$|`mozyo (ticket show .+?)`", re.M)
    commands = ["".join(found) for page in pages for found in pattern.findall(page.read_text())]
    examples = [shlex.split(command) for command in commands if "--" in command]
    assert len(examples) > 10
    for words in examples:
        build(words[0]).parse_args(words, exit_on_error=False)


@pytest.mark.real
def test_claude_code_installs_the_plugin_from_a_working_clone_and_offers_the_skill():
    with World(real=True) as world:
        clone = world.root / "clone"
        for name in (".claude-plugin", "skills"):
            shutil.copytree(REPO / name, clone / name, symlinks=True)
        (clone / ".venv").mkdir()
        (clone / ".venv/ballast").touch()

        for command in (
            ("validate", clone),
            ("validate", clone / ".claude-plugin/plugin"),
            ("marketplace", "add", clone),
            ("install", "mozyo-bridge-agent@mozyo-bridge"),
        ):
            done = world.run("claude", "plugin", *command)
            assert done.returncode == 0, done.stdout + done.stderr

        installed = world.home / ".claude/plugins/cache/mozyo-bridge/mozyo-bridge-agent" / __version__
        assert tree(installed / "skills/mozyo-bridge-agent") == tree(SKILL)
        assert not (installed / "skills").is_symlink()
        assert not list(world.home.rglob("ballast"))

        world.run("claude", "-p", "hello").check_returncode()
        assert DESCRIPTION in json.dumps(world.model.requests)


@pytest.mark.real
def test_codex_offers_the_skill_and_reads_the_router():
    with World(real=True) as world:
        shutil.copytree(SKILL, world.home / ".codex/skills" / SKILL.name)
        world.mozyo("rules", "install").check_returncode()
        world.mozyo("scaffold", "rules", "redmine").check_returncode()

        world.run("codex", "exec", "hello").check_returncode()
        told = json.dumps(world.model.requests)
        assert "- mozyo-bridge-agent: " in told
        assert "rules/presets/redmine/agent-workflow.md" in told
