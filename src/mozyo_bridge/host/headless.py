"""The one runner for `claude -p` and `codex exec`: a prompt goes in, and an answer or `NoAnswer` comes out.

The agent can read and cannot write. It keeps the user's account and model, but loads nothing that would
run a program or let it act outside its sandbox: no settings from the folder, which may be a stranger's
clone, and no hooks, MCP servers or command rules from anywhere. So it cannot call back into mozyo.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

import trio
from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import files, paths, programs

Cause = Literal["missing", "timeout", "failed", "empty"]
_EXPLANATIONS: dict[Cause, str] = {
    "missing": "cannot start {agent} ({detail}); install it, or put it on PATH",
    "timeout": "{agent} did not answer within {detail} s and was stopped; try again, or ask for less",
    "failed": "{agent} failed ({detail}); check that it works in a terminal",
    "empty": "{agent} ended without an answer; try again",
}
# The agent is not the one in our pane, nor a part of the session that called us.
_NOT_INHERITED = ("TMUX", "TMUX_PANE", "CLAUDECODE")
_CODEX_SANDBOX_OPTIONS = ("-s", "--sandbox", "--full-auto", "--approve-for-me", "--dangerously-bypass-app")
_GRACE = 2
_DETAIL = 1000
_END_WHEN_CLOSED = f'read _; kill -s TERM -- "-$0" && sleep {_GRACE} && kill -s KILL -- "-$0"'


class NoAnswer(MozyoError):
    def __init__(self, agent: str, cause: Cause, detail: str = "") -> None:
        super().__init__(_EXPLANATIONS[cause].format(agent=agent, detail=detail))
        self.cause, self.detail = cause, detail


class Agent(Struct, frozen=True):
    name: str
    """`claude` or `codex`."""
    command: tuple[str, ...] = ()
    """What starts it, if not its name."""
    options: tuple[str, ...] = ()
    """They follow ours and can widen what the agent may do, so they must come from the user."""

    def program(self) -> str | None:
        wanted = self.command[0] if self.command else self.name
        found = shutil.which(wanted)
        if not found and wanted == "codex":
            # The desktop app keeps its copy off PATH.
            bundled = sorted(Path.home().glob("AppData/Local/OpenAI/Codex/bin/**/codex.exe"))
            found = shutil.which(os.environ.get("CODEX_CLI_PATH") or str(bundled[-1] if bundled else ""))
        # A match in the current folder, where Windows looks first, could be a clone's.
        return found if found and Path(found).is_absolute() else None


async def ask(
    agent: Agent,
    prompt: str,
    folder: Path,
    *,
    timeout: float,
    schema: dict[str, Any] | None = None,
    effort: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> str:
    """The agent's last message. With a `schema` it is meant to be JSON, which the caller must still check."""
    if not (program := agent.program()):
        raise NoAnswer(agent.name, "missing", f"{(*agent.command, agent.name)[0]} was not found")
    turn = Turn(progress)
    with tempfile.TemporaryDirectory(prefix="mozyo-") as name:
        scratch = Path(name)
        ours = _claude(schema, effort) if agent.name == "claude" else _codex(agent, folder, effort)
        if schema and agent.name == "codex":
            (scratch / "schema").write_text(json.dumps(schema))
            ours += ["--output-schema", str(scratch / "schema")]
        argv = [program, *agent.command[1:], *ours, *agent.options]
        # Files, unlike pipes, cannot fill up while we read the events.
        (scratch / "prompt").write_bytes(prompt.encode(errors="replace"))
        with (scratch / "prompt").open("rb") as stdin, (scratch / "errors").open("wb") as stderr:
            try:
                with trio.fail_after(timeout):
                    code = await _run(argv, folder, stdin, stderr, turn)
            except trio.TooSlowError:
                raise NoAnswer(agent.name, "timeout", f"{timeout:g}") from None
            except OSError as error:
                raise NoAnswer(agent.name, "missing", str(error)) from None
        complaint = (scratch / "errors").read_text("utf-8", "replace").strip()[-_DETAIL:]
    if turn.error or code:
        raise NoAnswer(agent.name, "failed", one_line(turn.error or f"exit {code}: {complaint}")[:_DETAIL])
    if not turn.answer:
        raise NoAnswer(agent.name, "empty")
    return turn.answer


class Turn:
    """What an agent's stream of events has told us. There is no answer until the turn has ended well."""

    def __init__(self, progress: Callable[[str], None] | None = None) -> None:
        self.answer = self.error = self._said = ""
        self._progress = progress

    def read(self, line: bytes) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            return  # a launcher's banner, say
        match event:
            # Claude Code. Its `subtype` says "success" even when the API has failed.
            case {"type": "result", "is_error": True}:
                self.error = str(event.get("result") or event.get("errors") or event.get("subtype"))
            case {"type": "result", "structured_output": dict(value)}:
                self.answer = json.dumps(value, ensure_ascii=False)
            case {"type": "result", "result": str(text)}:
                self.answer = text.strip()
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._report(block)
            # Codex.
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self.error = message
            case {"type": "turn.completed"}:
                self.answer = self._said
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)} as item}:
                self._said = text.strip()
                self._report(item)
            case {"type": "item.completed", "item": item}:
                self._report(item)

    def _report(self, step: object) -> None:
        match step:
            case {"text": str(line)} | {"command": str(line)}:
                pass
            case {"name": str(tool), "input": arguments}:
                line = f"{tool} {json.dumps(arguments, ensure_ascii=False)}"
            case _:
                return
        if self._progress:
            self._progress(one_line(line[:200]))


def _claude(schema: dict[str, Any] | None, effort: str | None) -> list[str]:
    return [
        *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
        *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
        *("--setting-sources", "user", "--settings", '{"disableAllHooks":true}'),
        *("--strict-mcp-config", "--disable-slash-commands"),
        *(("--json-schema", json.dumps(schema)) if schema else ()),
        *(("--effort", effort) if effort else ()),
    ]


def _codex(agent: Agent, folder: Path, effort: str | None) -> list[str]:
    config = paths.codex_home() / "config.toml"
    # Codex refuses to disable a server that it has not loaded.
    loaded = config.is_file() and "--ignore-user-config" not in agent.options
    servers = files.read_toml(config).get("mcp_servers", {}) if loaded else {}
    folder = folder.resolve()
    settings = [
        _for_each("projects", [folder, *folder.parents], 'trust_level="untrusted"'),
        _for_each("mcp_servers", servers, "enabled=false"),
        *(f"features.{feature}=false" for feature in ("hooks", "plugins", "apps")),
        "notify=[]",
        'approval_policy="never"',
        *([f"model_reasoning_effort={json.dumps(effort)}"] if effort else []),
    ]
    # Codex refuses to be told its sandbox twice.
    chosen = any(option.startswith(_CODEX_SANDBOX_OPTIONS) for option in agent.options)
    return [
        *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"),
        *(() if chosen else ("--sandbox", "read-only")),
        *(word for setting in settings for word in ("-c", setting)),
    ]


def _for_each(table: str, names: Iterable[object], setting: str) -> str:
    """An inline TOML table, since Codex would split a dotted key at the dots inside a name."""
    entries = (f"{json.dumps(str(name), ensure_ascii=False)}={{{setting}}}" for name in names)
    return f"{table}={{{','.join(entries)}}}"


async def _run(argv: list[str], folder: Path, stdin: IO[bytes], stderr: IO[bytes], turn: Turn) -> int:
    env = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
    # Otherwise Claude Code attaches any file that the prompt, or a diff in it, mentions as `@path`.
    env["CLAUDE_CODE_DISABLE_ATTACHMENTS"] = "1"
    process = await trio.lowlevel.open_process(
        argv, cwd=folder, env=env, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, start_new_session=True
    )
    assert process.stdout
    try:
        with _ending_if_we_die(process.pid):
            rest = b""
            async for chunk in process.stdout:
                *lines, rest = (rest + chunk).split(b"\n")
                for line in lines:
                    turn.read(line)
            turn.read(rest)
            return await process.wait()
    finally:
        with trio.move_on_after(2 * _GRACE, shield=True):
            await _end_group(process)
            await process.stdout.aclose()


@contextmanager
def _ending_if_we_die(group: int) -> Iterator[None]:
    """An agent that nobody hears goes on spending tokens. So a shell waits for our end of a pipe to close."""
    if sys.platform == "win32":
        yield
    else:
        argv, null = ["/bin/sh", "-c", _END_WHEN_CLOSED, str(group)], subprocess.DEVNULL
        shell = subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True
        )
        with shell:
            try:
                yield
            finally:
                shell.kill()


async def _end_group(process: trio.Process) -> None:
    if sys.platform == "win32":
        if process.returncode is None:
            await programs.run(["taskkill", "/T", "/F", "/PID", str(process.pid)])
    else:
        # The first signal lets the agent end the commands that it started in groups of their own.
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, number)
            with trio.move_on_after(_GRACE):
                await process.wait()
