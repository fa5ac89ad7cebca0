"""The table of commands. Each is imported only when it runs, since start-up is most of a send's time."""

import inspect
import os
import re
import sys
from collections.abc import Coroutine
from itertools import takewhile
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from mozyo_bridge import __version__
from mozyo_bridge.core.errors import MozyoError

# group -> command -> (module:function, what it does)
_COMMANDS = {
    "Get started": {
        "demo": ("start:demo", "Show a delivery between two practice agents. Needs only tmux."),
        "setup": ("setup:setup", "Install the rules, the skills and the agents' permissions."),
        "doctor": ("doctor:doctor", "Check the whole set-up, and say how to mend it."),
        "rules install": ("rules:install", "Install the workflow rules."),
        "rules status": ("rules:status", "Compare the installed rules with the packaged ones."),
        "scaffold rules": ("scaffold:rules", "Point a project's agents to a preset's rules."),
        "scaffold status": ("scaffold:status", "Check a project's scaffold for drift."),
        "completion": ("setup:completion", "Print a shell's completion script."),
        "trust": ("start:trust_files", "Trust this repository's files that run programs."),
        "init": ("panes:init", "Name a window after the agent that you started in it."),
        "tmux-ui-config": ("start:tmux_ui_config", "Load the project's tmux config."),
    },
    "Send": {
        "handoff send": ("handoff:send", "Point an agent to a ticket entry."),
        "handoff reply": ("handoff:reply", "Answer a handoff."),
        "reply": ("handoff:reply", "The same as `handoff reply`."),
        "notify-codex": ("notify:codex", "Point Codex to a Redmine journal."),
        "notify-claude": ("notify:claude", "Point Claude Code to a Redmine journal."),
        "notify-codex-review": ("notify:codex_review", "Ask Codex for a review."),
        "notify-claude-review-result": (
            "notify:claude_review_result",
            "Tell Claude Code of a review's result.",
        ),
        "notify-codex-legacy-task": ("legacy:codex", "Tell Codex of a task in the queue file."),
        "notify-claude-legacy-task": ("legacy:claude", "Tell Claude Code of a task in the queue file."),
        "message": ("panes:message", "Send text to an agent whose pane you have just read."),
        "broadcast": ("panes:broadcast", "Send text to many agents at once."),
    },
    "See what is going on": {
        "status": ("status:status", "Show the session's agents, their states and held messages."),
        "outbox": ("outbox:outbox", "List held messages, or cancel one."),
        "log": ("log:log", "Review the outcomes of sends."),
        "ticket show": ("ticket:show", "Print the ticket entry that an anchor points to."),
        "list": ("panes:list_panes", "List every pane of the tmux server."),
    },
    "Teams": {
        "team up": ("team:up", "Start a team from a preset or a file."),
        "team down": ("team:down", "Stop the team."),
        "team status": ("team:status", "Show each agent's state, context and task."),
        "team health": ("team:health", "Exit 1 if something needs a person."),
        "team watch": ("watch:watch", "Show the live dashboard."),
        "team recover": ("recovery:recover", "Bring back what has crashed or is gone."),
        "team clear": ("recovery:clear", "Give an agent a fresh context, with a hand-over."),
        "ask": ("ask:ask", "Send text to an agent and print its answer."),
        "report": ("report:report", "Tell the conductor, or a colleague, how work stands."),
        "task add": ("task:add", "Queue a task."),
        "task list": ("task:list_tasks", "List the tasks."),
        "task show": ("task:show", "Show one task."),
        "task done": ("task:done", "Mark a task as done."),
        "task fail": ("task:fail", "Mark a task as failed."),
        "task cancel": ("task:cancel", "Cancel a task."),
        "task sync": ("task:sync", "Mirror tasks to and from GitHub issues."),
        "pipeline run": ("pipeline:run", "Start a pipeline from a preset or a file."),
        "pipeline status": ("pipeline:status", "Show how runs stand."),
        "pipeline approve": ("pipeline:approve", "Let a run pass its gate."),
        "pipeline cancel": ("pipeline:cancel", "Stop a run."),
    },
    "Review": {"review": ("review:review", "Have both agents review a change until they agree.")},
    "Shared memory": {
        "mcp": ("mcp:mcp", "Serve tools to an agent over MCP."),
        "relay status": ("relay:status", "Show the project's task, notes, decisions and issues."),
        "relay search": ("relay:search", "Search all records and the archive."),
        "relay timeline": ("relay:timeline", "List what happened, newest first."),
        "relay note": ("relay:note", "Add a note."),
        "relay handoff": ("relay:handoff", "Write HANDOFF.md and wake the receiver."),
        "relay export": ("relay:export", "Export the project's memory."),
        "relay import": ("relay:import_", "Check, merge or restore an export."),
    },
    "Work a pane by hand": {
        "id": ("own_id:own_id", "Print this pane's id."),
        "resolve": ("panes:resolve", "Print the pane that a name means."),
        "read": ("panes:read", "Print a pane's text."),
        "type": ("panes:type_text", "Type text into a pane that you have just read."),
        "keys": ("panes:keys", "Press keys in a pane that you have just read."),
    },
    "": {"supervise": ("supervise:supervise", "")},
}
_FAMILIES = {
    "handoff": "Send or answer a notification that points to a ticket entry.",
    "rules": "Install or check the workflow rules.",
    "scaffold": "Write or check a project's AGENTS.md and CLAUDE.md.",
    "relay": "Read and write the memory that the agents share.",
    "team": "Run agents as a monitored team.",
    "task": "The team's task queue.",
    "pipeline": "Take work through steps, reviews and gates.",
    "ticket": "Read the tracker.",
}
_HELP = """Run Claude Code and Codex side by side in tmux, and carry messages between them safely.

With no command, start the pair for this repository and attach to it:

```
mozyo [--repo PATH] [--session NAME] [--no-attach] [--config-path FILE]
mozyo notify-codex-review --issue 9020 --journal 46005
mozyo broadcast "main has moved; rebase before you push"
```
"""
_START = "start"
_HELP_FLAGS = {"-h", "--help"}


def build(only: str | None = None) -> App:
    """The whole application, or as much of it as the command `only` needs."""
    flags = Parameter(negative=(), show_default=lambda value: value or None)
    app = App(
        name="mozyo",
        help=_HELP,
        version=f"mozyo-bridge {__version__}",
        default_parameter=flags,
        help_format="markdown",
    )
    app.command(f"{__package__}.start:start", name=_START, show=False)
    for order, (title, commands) in enumerate(_COMMANDS.items()):
        group = Group(title or "Internal", sort_key=order, show=bool(title))
        for name, (target, summary) in commands.items():
            family, _, leaf = name.rpartition(" ")
            if only not in (None, family or leaf):
                continue
            if family and family not in app:
                app.command(App(name=family, help=_FAMILIES[family], group=group, default_parameter=flags))
            parent = app[family] if family else app
            parent.command(
                f"{__package__}.{target}", name=leaf, help=summary, group=None if family else group
            )
    return app


def run(tokens: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        return _dispatch(_command_first(tokens))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (MozyoError, OSError, CycloptsError) as error:
        hint = " See --help." if isinstance(error, CycloptsError) else ""
        print("error:", *str(error).split(), end=f"{hint}\n", file=sys.stderr)
        return 2


def _dispatch(tokens: list[str]) -> int:
    if tokens[0] == "help":
        tokens = [*tokens[1:], "--help"]
    known = {name.split()[0] for commands in _COMMANDS.values() for name in commands} | {_START}
    app = build(tokens[0] if tokens[0] in known else None)
    if len(tokens) == 1 and tokens[0] in _FAMILIES:
        names = [name for name in app[tokens[0]] if not name.startswith("-")]
        raise MozyoError(f"`mozyo {tokens[0]}` needs one of: {', '.join(names)}. See --help.")
    if _HELP_FLAGS & set(tokens):
        _describe_in_full(app.parse_commands([t for t in tokens if t not in _HELP_FLAGS])[1][-1])
    while True:
        try:
            command, bound, _ = app.parse_args(tokens, print_error=False, exit_on_error=False)
            _refuse_stray_flag(tokens, bound.args)
            break
        except CycloptsError as error:
            tokens = _unabbreviated(app, tokens, error)
    code = command(*bound.args, **bound.kwargs)
    if inspect.iscoroutine(code):
        code = _run_async(code)
    sys.stdout.flush()
    return code or 0


def _refuse_stray_flag(tokens: list[str], positional: tuple[object, ...]) -> None:
    """Text may begin with a hyphen, but a mistyped flag must not reach an agent as a message."""
    for token in takewhile("--".__ne__, tokens):
        if token in positional and re.fullmatch(r"--[A-Za-z][\w-]*(=\S*)?", token):
            raise CycloptsError(msg=f"Unknown option: {token}. If it is text, put `--` before it.")


def _describe_in_full(command: App) -> None:
    """Lists show the table's summary, which needs no import. A command's own help is its docstring."""
    if command.default_command and (docstring := inspect.getdoc(command.default_command)):
        command.help = docstring


def _run_async(command: Coroutine[Any, Any, Any]) -> Any:
    from mozyo_bridge.cli import loop

    return loop.run(command)


def _command_first(tokens: list[str]) -> list[str]:
    """`mozyo --session x status` is `mozyo status --session x`; with no command at all, it is `start`."""
    at = 0
    while at < len(tokens) and tokens[at].startswith("-"):
        takes_value = len(tokens[at]) > 2 and any(
            f.startswith(tokens[at]) for f in ("--repo", "--session", "--config-path")
        )
        at += 2 if takes_value else 1
    if at < len(tokens):
        return tokens[at:] + tokens[:at]
    return tokens if {*_HELP_FLAGS, "--version"} & set(tokens) else [_START, *tokens]


def _unabbreviated(app: App, tokens: list[str], error: CycloptsError) -> list[str]:
    """The tokens with the first flag that begins just one flag's name spelt out.

    Any error can come of an abbreviation: a required flag seems missing, or its value seems left over.
    """
    command = app.parse_commands(tokens)[1][-1]
    arguments = command.assemble_argument_collection() if command.default_command else ()
    names = {name for argument in arguments for name in argument.names}
    for at, token in enumerate(takewhile("--".__ne__, tokens)):
        flag = token.partition("=")[0]
        meant = [name for name in names if name.startswith(flag)]
        if flag.startswith("--") and flag not in names and len(meant) == 1:
            return [*tokens[:at], token.replace(flag, meant[0], 1), *tokens[at + 1 :]]
    raise error
