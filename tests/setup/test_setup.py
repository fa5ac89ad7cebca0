import json
import tomllib

import pytest
from commands.checks import output, refusal

SETTINGS = json.dumps({"model": "opus", "permissions": {"allow": ["Bash(ls:*)"]}}, indent=4) + "\n"


def tree(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts
    }


def test_setup_is_previewed_repeated_and_undone_without_touching_the_users_settings(world):
    settings = world.home / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text(SETTINGS)
    config = world.home / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text('# mine\nmodel = "x"  # the best\n\n[mcp_servers.other]\ncommand = "other"\n')
    before = tree(world.home)

    assert f"would write: {settings}" in world.mozyo("setup", "--dry-run").stdout
    assert tree(world.home) == before
    output(world.mozyo("setup"))
    now = json.loads(settings.read_text())
    assert now["model"] == "opus"
    assert {"Bash(ls:*)", "Bash(mozyo notify-codex-review:*)"} <= set(now["permissions"]["allow"])
    assert config.read_text().startswith(before[config].decode())
    assert tomllib.loads(config.read_text())["mcp_servers"]["mozyo"]["args"] == ["mcp", "--confine"]
    assert world.mozyo("setup").stdout == "setup: already up to date\n"
    output(world.mozyo("setup", "--undo"))
    assert tree(world.home) == before


@pytest.mark.parametrize(
    "entry",
    [
        '[mcp_servers.mozyo]\ncommand = "old"\nenv_vars = VARIABLES\n'
        "[other]\n[mcp_servers.mozyo.tools.TOOL]\nMODE",
        '[mcp_servers]\nmozyo = {command = "old", env_vars = VARIABLES, tools = {TOOL = {MODE}}}',
    ],
)
def test_an_upgrade_adds_to_codexs_entry_and_keeps_the_users_choices(world, entry):
    own = ["TMUX", "MINE", {"name": "GH_HOST", "source": "local"}]
    entry = entry.replace("VARIABLES", '["TMUX", "MINE", {name = "GH_HOST", source = "local"}]')
    entry = entry.replace("TOOL", "collab_search").replace("MODE", 'approval_mode = "prompt"')
    config = world.home / ".codex/config.toml"
    config.parent.mkdir()
    config.write_text(f'[model_providers.own]\nenv_key = "OWN_KEY"\nenv_http_headers.X = "OWN_ID"\n{entry}\n')
    output(world.mozyo("setup"))
    now = tomllib.loads(config.read_text())["mcp_servers"]["mozyo"]
    kept, added = now["env_vars"][:3], now["env_vars"][3:]
    assert kept == own
    assert {"GH_ENTERPRISE_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "HTTPS_PROXY", "OWN_KEY", "OWN_ID"} < set(added)
    assert not {"GH_HOST", "ANTHROPIC_API_KEY"} & set(added)
    assert now["tools"]["collab_search"] == {"approval_mode": "prompt", "output_token_limit": 25_000}
    assert now["tools"]["collab_consult"] == {"output_token_limit": 25_000}
    assert world.mozyo("setup").stdout == "setup: already up to date\n"


def test_an_edited_skill_is_backed_up(world):
    output(world.mozyo("setup", env={"CODEX_HOME": world.root / "codex"}))
    skill = world.root / "codex/skills/mozyo-bridge-agent/SKILL.md"
    skill.write_text("my edit")
    assert "backed up" in world.mozyo("setup", env={"CODEX_HOME": world.root / "codex"}).stdout
    assert [path.read_text() for path in skill.parent.glob("SKILL.md.bak.*")] == ["my edit"]


@pytest.mark.parametrize("text", ['{"permissions": ', '{"permissions": {"allow": "x"}}', "[]"])
def test_a_mistake_in_the_settings_changes_nothing(world, text):
    (world.home / ".claude").mkdir()
    (world.home / ".claude/settings.json").write_text(text)
    before = tree(world.home)
    assert "settings.json" in refusal(world.mozyo("setup"))
    assert tree(world.home) == before


def test_project_scope_stays_inside_the_project(world):
    output(world.mozyo("setup", "--scope", "project"))
    assert not (world.home / ".claude").exists()
    assert (world.project / ".agents/skills/mozyo-bridge-agent/SKILL.md").is_file()
    output(world.mozyo("setup", "--scope", "project", "--undo"))
    assert tree(world.project) == {}

    (world.project / ".claude").rmdir()
    (world.project / ".claude").symlink_to(world.home)
    assert "leads outside" in refusal(world.mozyo("setup", "--scope", "project"))


@pytest.mark.parametrize("shell", ["bash", pytest.param("zsh", marks=pytest.mark.real)])
def test_the_first_tab_completes_commands_and_flags(world, shell):
    (world.home / "_mozyo").write_text(world.mozyo("completion", shell).stdout)
    (world.home / ".bashrc").write_text("source ~/_mozyo; PS1='ready> '")
    (world.home / ".zshrc").write_text("fpath+=~; autoload -Uz compinit; compinit -u; PS1='ready> '")
    pane = world.window(shell, shell)
    pane.wait_text("ready>")
    pane.type("mozyo handoff se\t--sou\tredm\t")
    pane.wait_text("mozyo handoff send --source redmine")
