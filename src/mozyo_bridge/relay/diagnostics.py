"""The tools that describe the server and a project. They answer even when no project is selected."""

import codecs
import locale
import os
import platform
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import trio

from mozyo_bridge import __version__
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import agents, checks, places, sessions
from mozyo_bridge.relay.checks import Finding, finding
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.projects import Selection, unselected
from mozyo_bridge.relay.state import AIS, dump
from mozyo_bridge.relay.words import say

# What the lead bytes of kana in UTF-8 turn into when they are read as CP932, and the replacement character.
_GARBLED = re.compile("[縺繧繝\ufffd]")


class Diagnostics:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection

    def version(self, project_path: str = "") -> str:
        """Show the server's version and paths."""
        lines = [
            say("version_head", version=__version__, python=platform.python_version(), exe=sys.executable)
        ]
        if project := self._selection.find(project_path):
            config = project.root / agents.CONFIG
            lines.append(say("version_paths", root=project.root, state=project.state_path, config=config))
        return "\n".join(lines)

    async def doctor(
        self,
        check_cli: bool = True,
        check_state: bool = True,
        check_lock: bool = True,
        check_ai_call: bool = False,
        check_schema: bool = True,
        check_encoding: bool = True,
        check_issues: bool = True,
        check_recovery: bool = True,
        output: str = "text",
        project_path: str = "",
    ) -> str:
        """Check the project's files and the CLIs; repairs nothing. output: text|json."""
        try:
            project = await trio.to_thread.run_sync(self._selection.find, project_path)
        except MozyoError as error:
            return _report([finding("ERR", "project_missing", cause=error)], output)
        if not project:
            return _report([finding("WARN", "project_unset", cause=unselected())], output)
        findings = [finding("OK", "project_dir", path=project.root)]

        async def run(check: Callable[[Project], Iterator[Finding]], wanted: bool) -> None:
            if wanted:
                await trio.to_thread.run_sync(findings.extend, check(project))

        await run(checks.encoding, check_encoding)
        await run(checks.schema, check_schema)
        await run(checks.state, check_state)
        await run(checks.issues, check_issues)
        await run(checks.locking, check_lock)
        await run(checks.cli, check_cli)
        if check_ai_call:
            findings += [await checks.ai_call(project, ai) for ai in AIS]
        await run(checks.recovery, check_recovery)
        return _report(findings, output)

    def encoding_report(self, project_path: str = "") -> str:
        """Diagnose garbled text: the encodings of the server and the project's files."""
        facts: dict[str, object] = {"locale": locale.getencoding(), "filesystem": sys.getfilesystemencoding()}
        facts |= {
            name: getattr(getattr(sys, name), "encoding", "-") for name in ("stdin", "stdout", "stderr")
        }
        if sys.platform == "win32":
            from ctypes import windll

            facts |= {"ANSI": windll.kernel32.GetACP(), "OEM": windll.kernel32.GetOEMCP()}
        facts |= {
            name: os.environ.get(name, "-") for name in ("PYTHONUTF8", "PYTHONIOENCODING", "LANG", "LC_ALL")
        }
        if project := self._selection.find(project_path):
            logs = [f"{places.LOGS}/{name}" for name in sessions.names(project)[-1:]]
            names = (project.state_path.name, places.HANDOFF, agents.CONFIG, *logs)
            facts |= {name: _encoding_of(project.root / name) for name in names}
        return "\n".join(f"{name}: {value}" for name, value in facts.items())


def _encoding_of(path: Path) -> str:
    if not path.is_file():
        return say("encoding_absent")
    data = path.read_bytes()
    try:
        garbled = len(_GARBLED.findall(data.decode()))
    except UnicodeDecodeError as error:
        return say("encoding_invalid", offset=error.start)
    return say("encoding_valid", bom=" + BOM" * data.startswith(codecs.BOM_UTF8), count=garbled)


def _report(findings: list[Finding], output: str) -> str:
    levels = Counter(each.level.lower() for each in findings)
    summary = {level: levels[level] for level in ("ok", "warn", "err")}
    if output.strip().lower() == "json":
        return dump({"summary": summary, "diagnostics": [each._asdict() for each in findings]}).decode()
    lines = [
        f"[{level}] {code}: {message}" + (f" → {suggestion}" if suggestion else "")
        for level, code, message, suggestion in findings
    ]
    return "\n".join([" / ".join(f"{level.upper()} {count}" for level, count in summary.items()), *lines])
