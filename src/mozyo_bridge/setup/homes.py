"""Where each agent keeps its skills and settings."""

import os
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mozyo_bridge.host import paths

Scope = Literal["global", "project"]


class Places(Struct, frozen=True):
    claude_skills: Path
    claude_settings: Path
    codex_skills: Path
    codex_rules: Path
    claude_servers: Path
    codex_config: Path


def claude_home() -> Path:
    env = os.environ
    return paths.absolute(env.get("MOZYO_BRIDGE_CLAUDE_HOME") or env.get("CLAUDE_CONFIG_DIR") or "~/.claude")


def claude_project(project: Path) -> Path:
    return paths.absolute(os.environ.get("MOZYO_BRIDGE_CLAUDE_PROJECT_DIR") or project)


def places(scope: Scope, project: Path) -> Places:
    if scope == "global":
        claude, codex, settings = claude_home(), paths.codex_home(), "settings.json"
        servers = paths.absolute(os.environ.get("CLAUDE_CONFIG_DIR") or "~") / ".claude.json"
        codex_skills = codex / "skills"
    else:
        claude, codex, settings = (
            claude_project(project) / ".claude",
            project / ".codex",
            "settings.local.json",
        )
        servers, codex_skills = claude.with_name(".mcp.json"), project / ".agents/skills"
    return Places(
        claude / "skills",
        claude / settings,
        codex_skills,
        codex / "rules/mozyo.rules",
        servers,
        codex / "config.toml",
    )


def plugin_root() -> Path:
    return claude_home() / "plugins/cache/mozyo-bridge/mozyo-bridge-agent"


def plugin_skills(name: str) -> list[Path]:
    """The `SKILL.md` of each installed version of our Claude Code plugin."""
    return sorted(plugin_root().glob(f"*/skills/{name}/SKILL.md"))
