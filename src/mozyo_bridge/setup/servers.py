"""Our MCP server's entry in each agent's settings. With `program` None, the entry is removed."""

from collections.abc import Iterator
from typing import Any

from mozyo_bridge.setup.permissions import SERVER, TOOLS

_ARGUMENTS = ["mcp", "--confine"]
# Codex starts servers with almost no environment. Every entry began with these, so one that is missing was
# taken out on purpose.
_PASSED_ON = (
    "TMUX TMUX_PANE TMUX_TMPDIR MOZYO_BRIDGE_HOME XDG_CONFIG_HOME MULTIAI_LANG CODEX_HOME CLAUDE_CONFIG_DIR "
    "ANTHROPIC_API_KEY ANTHROPIC_BASE_URL REDMINE_URL REDMINE_API_KEY ASANA_TOKEN GH_TOKEN GITHUB_TOKEN"
)
# These are added to an older entry too. Without them a consult or a tracker call could fail, go around
# the user's proxy, or use another account than the user's terminal does.
_ALSO_PASSED_ON = """
    MOZYO_REPO MULTIAI_AI_JOB_WORKERS MULTIAI_AI_JOB_HISTORY

    GH_HOST GH_REPO GH_CONFIG_DIR GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN
    DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR SSH_AUTH_SOCK

    HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS CODEX_CA_CERTIFICATE CLAUDE_CODE_CERT_STORE
    CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY CLAUDE_CODE_CLIENT_KEY_PASSPHRASE

    CODEX_API_KEY CODEX_ACCESS_TOKEN CODEX_SQLITE_HOME CODEX_CLI_PATH

    ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_MODEL
    ANTHROPIC_DEFAULT_FABLE_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL ANTHROPIC_DEFAULT_SONNET_MODEL
    ANTHROPIC_DEFAULT_HAIKU_MODEL CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY
    DISABLE_ERROR_REPORTING

    CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_SKIP_BEDROCK_AUTH ANTHROPIC_BEDROCK_BASE_URL AWS_BEARER_TOKEN_BEDROCK
    CLAUDE_CODE_USE_ANTHROPIC_AWS ANTHROPIC_AWS_API_KEY ANTHROPIC_AWS_BASE_URL ANTHROPIC_AWS_WORKSPACE_ID
    CLAUDE_CODE_SKIP_ANTHROPIC_AWS_AUTH CLAUDE_CODE_USE_MANTLE
    AWS_REGION AWS_PROFILE AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN

    CLAUDE_CODE_USE_VERTEX CLAUDE_CODE_SKIP_VERTEX_AUTH ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID
    CLOUD_ML_REGION GOOGLE_APPLICATION_CREDENTIALS

    CLAUDE_CODE_USE_FOUNDRY CLAUDE_CODE_SKIP_FOUNDRY_AUTH ANTHROPIC_FOUNDRY_BASE_URL
    ANTHROPIC_FOUNDRY_RESOURCE ANTHROPIC_FOUNDRY_API_KEY
"""
# Codex cuts the middle out of a reply of more than about 10,000 tokens. A page of Japanese is 15,000.
_REPLY_TOKENS = 25_000
_LONG_REPLIES = """
    collab_status collab_search collab_timeline collab_list_resolved collab_generate_handoff collab_checkpoint
    collab_consult collab_discuss collab_request_review collab_ai_job_status collab_ai_job_list
    tmux_list_panes tmux_pane_tail team_status dev_issue_create dev_issue_list dev_issue_sync github_get_issue
    pipeline_status review_status
"""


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
        passed = entry["env_vars"]
        named = {each if isinstance(each, str) else each.get("name") for each in passed}
        wanted = dict.fromkeys([*_ALSO_PASSED_ON.split(), *_provider_variables(settings)])
        passed.extend([name for name in wanted if name not in named])
        for tool in TOOLS:
            entry.setdefault("tools", {}).setdefault(tool, {"approval_mode": "approve"})
        for tool in _LONG_REPLIES.split():
            entry["tools"].setdefault(tool, {}).setdefault("output_token_limit", _REPLY_TOKENS)


def _provider_variables(settings: dict[str, Any]) -> Iterator[str]:
    """Those that hold the keys of the model providers that Codex is given."""
    for provider in settings.get("model_providers", {}).values():
        yield from filter(None, [provider.get("env_key"), *provider.get("env_http_headers", {}).values()])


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
