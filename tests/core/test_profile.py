import pytest

import values
from mozyo_bridge.core.profile import Mentions
from mozyo_bridge.host import mentions, profiles


@pytest.mark.parametrize(
    ("command_line", "agent"),
    [
        ("claude", "claude"),
        ("2.1.218", "claude"),
        ("/home/a user/.local/bin/claude --resume", "claude"),
        ("node /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude"),
        ("/usr/bin/node /usr/local/bin/codex --no-daemon", "codex"),
        ("node server.js", None),
        ("less notes/claude", None),
        ("/usr/bin/vim /src/claude-code/README.md", None),
        ("codex-helper", None),
    ],
)
def test_which_command_lines_are_an_agent(command_line, agent):
    found = [name for name in ("claude", "codex") if values.profile(name).runs_as(command_line)]
    assert found == ([agent] if agent else [])


@pytest.mark.parametrize("length", [1, 300, 5000])
def test_a_path_that_leads_out_is_disarmed_however_long(length):
    path = "x" * length + "/../../key"
    assert values.profile("claude").mentions.disarm(f"see @{path}", set) == f"see ＠{path}"


def test_a_users_profile_is_found_in_any_letter_case(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (folder := tmp_path / "mozyo-bridge/agents").mkdir(parents=True)
    (folder / "Codex.TOML").write_text("[input]\npause = 1")
    for leftover in ("._codex.toml", "codex.toml~"):
        (folder / leftover).write_text("not TOML")
    assert profiles.load()["codex"].input.pause == 1


def test_skills_are_found_above_the_agents_folder_and_among_links_that_loop(tmp_path):
    (skill := tmp_path / "skills/folder").mkdir(parents=True)
    (skill / "SKILL.md").write_text('\ufeff---\r\nname: "Deploy"\r\n---\r\n')
    for n in range(30):
        (tmp_path / f"skills/loop{n}").symlink_to(".")
    wanted = Mentions(folders=("skills",), manifest="SKILL.md")
    assert mentions.names(wanted, tmp_path / "src/deep") == {"deploy"}


def test_a_plugins_skill_is_disarmed_and_a_variable_is_not():
    disarmed = values.profile("codex").mentions.disarm(
        "$tools:deploy, $env:PATH $PATH:/bin", lambda: {"deploy"}
    )
    assert disarmed == "＄tools:deploy, $env:PATH $PATH:/bin"
