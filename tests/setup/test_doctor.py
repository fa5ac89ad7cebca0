import json

CONTRACT = {
    "cli": {"version", "executable", "package_path", "python", "subcommands"},
    "rules": {"home", "presets"},
    "codex_skill": {"home", "skill_dir", "skill_md", "present", "references_missing"},
    "claude_skill": {"global_home", "project_dir", "global", "project", "plugin", "warnings"},
    "scaffold": {"target", "detail"},
    "tmux": {"tmux_pane", "detail"},
}


def examine(world, *flags, **options):
    done = world.mozyo("doctor", "--json", *flags, **options)
    report = json.loads(done.stdout)
    assert done.returncode == (not report["ok"])
    return report["sections"]


def statuses(sections):
    return {name: section["status"] for name, section in sections.items()}


def program(world, name, script):
    (world.bin / name).write_text(f"#!/bin/sh\n{script}\n")
    (world.bin / name).chmod(0o755)


def test_every_remedy_runs_as_printed_and_cures(world):
    program(world, "codex", "echo codex-cli 99.0.0")
    target = world.root / "my プロジェクト"
    target.mkdir()
    flags = "--home", world.root / "my home", "--target", target
    sections = examine(world, *flags)
    for name, keys in CONTRACT.items():
        assert set(sections[name]) == {*keys, "status", "next_action"}
    assert sections["codex_sandbox"]["status"] == "missing"
    assert not (world.root / "my home").exists()

    for action in dict.fromkeys(
        action for name in (*CONTRACT, "codex_sandbox") for action in sections[name]["next_action"]
    ):
        assert world.run("sh", "-c", action).returncode == 0, action
    assert set(statuses(examine(world, *flags)).values()) == {"ok", "skipped"}
    assert world.mozyo("doctor", *flags).stdout.endswith("\nresult: ok\n")


def test_each_way_to_have_the_claude_skill(world):
    plugin = (
        world.home / ".claude/plugins/cache/mozyo-bridge/mozyo-bridge-agent/1.0/skills/mozyo-bridge-agent"
    )
    plugin.mkdir(parents=True)
    (plugin / "SKILL.md").touch()
    assert examine(world)["claude_skill"]["status"] == "plugin-managed"
    (plugin / "SKILL.md").unlink()
    world.mozyo("setup", "--scope", "project")
    assert statuses(examine(world)).items() >= {"claude_skill": "ok", "codex_skill": "ok"}.items()
    world.mozyo("setup")
    (action,) = examine(world)["claude_skill"]["next_action"]
    world.run("sh", "-c", action)
    (world.home / ".claude/skills/mozyo-bridge-agent/references/safety.md").unlink()
    assert examine(world)["claude_skill"]["status"] == "incomplete"


def test_an_old_agent_and_a_screen_that_is_not_understood(world, practice):
    program(world, "claude", "echo 1.0.3")
    (world.bin / "codex").symlink_to("/bin/cat")
    known, strange = practice("claude"), world.window("codex", "codex")
    strange.type("a screen never seen before")
    strange.wait_text("never seen")
    sections = examine(world, sender=known, env={"PATH": world.env["PATH"]})
    assert sections["agents"]["agents"]["claude"]["status"] == "older"
    assert [pane["state"] for pane in sections["screens"]["panes"]] == ["idle", "unknown"]
    assert "never seen" in world.run("sh", "-c", *sections["screens"]["next_action"]).stdout
