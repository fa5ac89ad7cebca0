"""How to run the real agents without an account, and how to tell that they are ready."""

import json

from lab import gemini_api
from lab.install import agent_program

ARGUMENTS = {"claude": ("--permission-mode", "manual"), "codex": ("--no-daemon",)}
KINDS = (*ARGUMENTS, "gemini")
KEY = "not-a-key-for-the-lab"

CODEX_CONFIG = """\
model = "lab-model"
model_provider = "lab"
check_for_update_on_startup = false
analytics.enabled = false
suppress_unstable_features_warning = true

[features]
apps = false
plugins = false
daemon_updates = false
default_mode_request_user_input = true

[model_providers.lab]
name = "lab"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""

GEMINI_SETTINGS = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "model": {"name": gemini_api.MODEL},
    "privacy": {"usageStatisticsEnabled": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "tools": {"useRipgrep": False},
}


def set_up(world):
    """Put both agents on the world's PATH, trusting its project and talking to its model."""
    for kind in ARGUMENTS:
        _link(world, kind, installer="agents")

    world.env |= {
        "ANTHROPIC_BASE_URL": world.model.url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": world.env["TMPDIR"],
        "GOOGLE_GEMINI_BASE_URL": world.model.url,
        "GEMINI_API_KEY": KEY,
    }
    claude = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
        "projects": {str(world.project): {"hasTrustDialogAccepted": True}},
    }
    (world.home / ".claude.json").write_text(json.dumps(claude))

    (world.home / ".codex").mkdir()
    codex = CODEX_CONFIG.format(url=world.model.url, project=world.project)
    (world.home / ".codex/config.toml").write_text(codex)


def add_gemini(world):
    """The same for Gemini CLI, which only the worlds that ask for it have."""
    _link(world, "gemini", installer="gemini")
    home = world.home / ".gemini"
    home.mkdir()
    (home / "settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    (home / "trustedFolders.json").write_text(json.dumps({str(world.project): "TRUST_FOLDER"}))


def _link(world, kind, installer):
    if not agent_program(kind).exists():
        raise FileNotFoundError(f"{kind} is not installed: run `python tests/lab/install.py {installer}`")
    (world.bin / kind).symlink_to(agent_program(kind))


def is_ready(pane):
    """Each draws a composer before it would submit from it. Codex is ready only with its full footer."""
    line = pane.cursor_line()
    if line.startswith("❯"):
        return "✳" in pane.format("#{pane_title}")
    if line.startswith(" >"):
        return "Ready" in pane.format("#{pane_title}")
    return line.startswith("›") and "for agents" in pane.screen()
