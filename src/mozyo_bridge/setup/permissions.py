"""The commands that an agent may run without a prompt, and outside Codex's sandbox.

Both agents match on a command's first words, so each of these must be safe with any flags: it cannot
type into a pane that is not an agent's, send raw keys or a slash command, read another pane, run a
program of the caller's choice, write outside the project, or grant trust.
"""

import json
import shutil
import sysconfig
from pathlib import Path
from typing import Any

PROGRAMS = ("mozyo", "mozyo-bridge")
COMMANDS = (
    "notify-claude",
    "notify-claude-review-result",
    "notify-codex",
    "notify-codex-review",
    "handoff",
    "reply",
    "broadcast",
    "ticket show",
    "status",
    "outbox",
    "id",
    "resolve",
    "report",
    "ask",
    *(f"task {verb}" for verb in ("add", "list", "show", "done", "fail")),
    "team status",
    "team health",
    "pipeline status",
)
SERVER = "mozyo"
# The server is registered with --confine, so that these write only in the agent's own project.
TOOLS = (
    *(
        f"collab_{name}"
        for name in """
            switch_project current_project list_projects status summary search timeline list_resolved version
            set_task complete_task record_file add_note record_decision change_mode add_pending_task
            close_pending_task record_issue update_issue resolve_issue generate_handoff checkpoint
            set_handoff_template ai_job_status ai_job_list
        """.split()  # noqa: SIM905
    ),
    *("tmux_list_sessions", "tmux_list_panes", "tmux_pane_is_busy", "tmux_send_message", "tmux_broadcast"),
    *(
        "handoff_send",
        "team_status",
        "team_report",
        "dev_issue_create",
        "dev_issue_list",
        "pipeline_status",
        "review_status",
    ),
)
CLAUDE_RULES = [
    *(f"Bash({program} {command}:*)" for program in PROGRAMS for command in COMMANDS),
    *(f"mcp__{SERVER}__{tool}" for tool in TOOLS),
]


def program_paths(program: str) -> list[str]:
    """Where this installation's program is, and the link to it on PATH."""
    own, found = Path(sysconfig.get_path("scripts"), program), shutil.which(program)
    links = [found] if found and (not own.exists() or own.samefile(found)) else []
    return sorted({*links, *([str(own)] if own.exists() else [])})


def codex_rule(command: str) -> str:
    return f'prefix_rule(pattern = {json.dumps([PROGRAMS, *command.split()])}, decision = "allow")'


def codex_rules() -> str:
    # Codex also matches a path by its last part. Without these, it would run any ./mozyo that it wrote.
    where = {name: json.dumps(program_paths(name), ensure_ascii=False) for name in PROGRAMS}
    pins = [f'host_executable(name = "{name}", paths = {paths})' for name, paths in where.items()]
    head = "# Written by `mozyo setup`: these commands may reach tmux, which the sandbox denies."
    return "\n".join([head, *pins, *map(codex_rule, COMMANDS), ""])


def allow_in_claude(settings: dict[str, Any]) -> None:
    allowed = settings.setdefault("permissions", {}).setdefault("allow", [])
    allowed.extend([rule for rule in CLAUDE_RULES if rule not in allowed])


def revoke_in_claude(settings: dict[str, Any]) -> None:
    permissions = settings.get("permissions", {})
    if set(CLAUDE_RULES).isdisjoint(map(str, permissions.get("allow", []))):
        return
    permissions["allow"] = [rule for rule in permissions["allow"] if rule not in CLAUDE_RULES]
    if not permissions["allow"]:
        del permissions["allow"]
    if not permissions:
        del settings["permissions"]
