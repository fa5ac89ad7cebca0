"""How to run the real agents without an account, and how to tell that they are ready."""

import json

from lab.install import agent_program

ARGUMENTS = {"claude": ("--permission-mode", "manual"), "codex": ("--no-daemon",)}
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


def set_up(world):
    """Put both agents on the world's PATH, trusting its project and talking to its model."""
    for kind in ARGUMENTS:
        if not agent_program(kind).exists():
            raise FileNotFoundError(f"{kind} is not installed: run `python tests/lab/install.py agents`")
        (world.bin / kind).symlink_to(agent_program(kind))

    world.env |= {
        "ANTHROPIC_BASE_URL": world.model.url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": world.env["TMPDIR"],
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


def is_ready(pane):
    """Both draw a composer before they would submit from it. Codex is ready only with its full footer."""
    line = pane.cursor_line()
    if line.startswith("❯"):
        return "✳" in pane.format("#{pane_title}")
    return line.startswith("›") and "for agents" in pane.screen()
