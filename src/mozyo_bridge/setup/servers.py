"""Our MCP server's entry in each agent's settings. With `program` None, the entry is removed."""

from typing import Any

from mozyo_bridge.setup.permissions import SERVER, TOOLS

_ARGUMENTS = ["mcp", "--confine"]
# Codex starts servers with almost no environment.
_PASSED_ON = (
    "TMUX TMUX_PANE TMUX_TMPDIR MOZYO_BRIDGE_HOME XDG_CONFIG_HOME MULTIAI_LANG CODEX_HOME CLAUDE_CONFIG_DIR "
    "ANTHROPIC_API_KEY ANTHROPIC_BASE_URL REDMINE_URL REDMINE_API_KEY ASANA_TOKEN GH_TOKEN GITHUB_TOKEN"
)


def register_in_claude(program: str | None, settings: dict[str, Any]) -> None:
    _register(settings, "mcpServers", program, {"type": "stdio", "args": _ARGUMENTS})


def register_in_codex(program: str | None, settings: dict[str, Any]) -> None:
    defaults = {
        "args": _ARGUMENTS,
        "env_vars": _PASSED_ON.split(),
        "tool_timeout_sec": 900,  # A discussion is several answers of another model.
        "default_tools_approval_mode": "prompt",
    }
    if entry := _register(settings, "mcp_servers", program, defaults):
        for tool in TOOLS:
            entry.setdefault("tools", {}).setdefault(tool, {"approval_mode": "approve"})


def _register(settings: dict[str, Any], table: str, program: str | None, defaults: dict[str, Any]) -> Any:
    """What the user has changed in our entry, such as its toolsets, is kept."""
    if program is None:
        if settings.get(table, {}).pop(SERVER, None) is not None and not settings[table]:
            del settings[table]
        return None
    entry = settings.setdefault(table, {}).setdefault(SERVER, {"command": program})
    entry["command"] = program
    for key, value in defaults.items():
        entry.setdefault(key, value)
    return entry
