"""The agents as a project's `cli_config.json` starts them.

The file may come from a clone, and a model can write it through `setup_cli`. So an entry is used as it
stands only if it does no more than choose a model. Any other needs `mozyo trust`, which no tool grants.
"""

import json
import re
from contextlib import closing
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import Any

from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import files, headless, paths, trust
from mozyo_bridge.host.headless import Agent
from mozyo_bridge.host.store import Store
from mozyo_bridge.relay import state
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.words import refusal, say

CONFIG = "cli_config.json"
_DEFAULTS = {
    "claude": {"args_before": ["-p"], "args_after": ["--output-format", "text"]},
    "codex": {"args_before": ["exec", "--skip-git-repo-check"], "args_after": []},
}
_MODE_WORDS = {"claude": ("-p", "--print"), "codex": ("exec", "e")}
# The runner passes these itself.
_OURS = re.compile(r"--output-format=.*|--(skip-git-repo-check|json|ephemeral|ignore-rules)|-")
_MODEL_CHOICE = re.compile(r"((-m|--model|--effort)[\0=]\w[\w.:/@\[\]-]*\0)*", re.ASCII)


class _Entry(Struct):
    command: str = ""
    args_before: list[str] | None = None
    args_after: list[str] | None = None


def installed(project: Project, ai: str) -> str | None:
    """The program that would be run."""
    return _choose(project, ai)[0].program()


def notice(project: Project, ai: str) -> str:
    """A line for the reply if the agent's entry is skipped for want of trust."""
    return _choose(project, ai)[1]


async def ask(project: Project, ai: str, prompt: str, timeout: float) -> str:
    agent, skipped = _choose(project, ai)
    try:
        return await headless.ask(agent, prompt, project.root, timeout=timeout)
    except headless.NoAnswer as error:
        reason = say(f"agent_{error.cause}", ai=ai.upper(), detail=error.detail)
        raise MozyoError(f"{reason}\n{skipped}".strip()) from None


def setup_cli(
    caller: Caller,
    ai: str,
    command: str,
    args_before: list[str] | None = None,
    args_after: list[str] | None = None,
) -> str:
    """Set how ai (claude|codex) is started. Anything beyond --model needs the user's `mozyo trust`."""
    ai, command, project = state.choice("ai", ai, state.AIS), command.strip(), caller.project
    given = {"args_before": args_before, "args_after": args_after}
    lists = _DEFAULTS[ai] | {name: words for name, words in given.items() if words is not None}
    for name, words in {"command": [command], **lists}.items():
        state.check_text(name, " ".join(words))
    if fold(PureWindowsPath(command).stem) not in _DEFAULTS:
        raise refusal("cli_bad_command", command=command)
    entry = {"command": command, **lists}
    wanted = _agent(project, ai, entry)
    with project.locked():
        others = {name: value for name, value in _read(project)[1].items() if fold(name) != ai}
        files.write_atomic(paths.inside(project.root, CONFIG), state.dump(others | {ai: entry}))
    found = wanted.program()
    lines = [
        say("cli_saved", ai=ai.upper(), path=project.root / CONFIG),
        say("cli_found", program=found) if found else say("cli_not_found", command=command),
        *(notice(project, each) for each in _DEFAULTS),
    ]
    return "\n".join(filter(None, lines))


def _choose(project: Project, ai: str) -> tuple[Agent, str]:
    content, entries = _read(project)
    agent = _agent(project, ai, {fold(name): entry for name, entry in entries.items()}.get(ai, {}))
    if _is_harmless(agent):
        return agent, ""
    with closing(Store(paths.Home())) as store:
        if store.exists and trust.granted(store, project.root.resolve() / CONFIG, content):
            return agent, ""
    return _agent(project, ai, {}), say("cli_untrusted", ai=ai.upper(), path=project.root / CONFIG)


def _is_harmless(agent: Agent) -> bool:
    options = "".join(f"{option}\0" for option in agent.options)
    return agent.command == (agent.name,) and bool(_MODEL_CHOICE.fullmatch(options))


def _read(project: Project) -> tuple[bytes, dict[str, Any]]:
    """The bytes too, so that trust is checked on the very content that is used."""
    path = project.root / CONFIG
    if not path.is_file():
        return b"", {}
    try:
        content = path.read_bytes()
        return content, files.shaped(json.loads(content), dict[str, Any], path)
    except (OSError, ValueError) as error:
        raise refusal("cli_unreadable", path=path, cause=error) from None


def _agent(project: Project, ai: str, raw: object) -> Agent:
    entry = files.shaped(raw, _Entry, project.root / CONFIG)
    command = ai if fold(entry.command) in ("", ai) else entry.command.strip()
    before = entry.args_before or []
    words = [word.strip() for word in (*before, *(entry.args_after or []))]
    if "\0" in "".join([command, *words]):
        raise refusal("cli_unreadable", path=project.root / CONFIG, cause="NUL")
    if Path(command).name != command:
        command = str(project.root / paths.expanded(command))
    # What stands before the mode word belongs to a launcher, as in `npx @openai/codex exec`.
    mode = next((n for n, word in enumerate(words[: len(before)]) if word in _MODE_WORDS[ai]), None)
    launcher, rest = ([], words) if mode is None else (words[:mode], words[mode + 1 :])
    if fold(PureWindowsPath(command).stem) == ai:
        launcher, rest = [], launcher + rest
    options = [
        word
        for previous, word in pairwise(["", *rest])
        if "--output-format" not in (previous, word) and not _OURS.fullmatch(word)
    ]
    return Agent(ai, (command, *launcher), tuple(options))


TOOLS = (setup_cli,)
