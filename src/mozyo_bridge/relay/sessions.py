"""The logs in `ai_sessions/`, one per turn of an agent.

They are a by-product of changes that are already saved, so a log that cannot be written fails no call.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.relay import places, words
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.state import State

_NAME = re.compile(r"[0-9]{8}_[0-9]{6}_(claude|codex)\.md")

# Part of the file format: the same in either language.
_HEADER = "# セッションログ: {}\n**開始日時:** {}\n**セッション番号:** {}\n**モード:** {}\n\n## 作業ログ\n"
_MODES = {"plan": "仕様検討・設計", "implement": "実装", "review": "レビュー", "debug": "デバッグ"}


def names(project: Project, ai: str = "*") -> list[str]:
    """The file names of an agent's logs, or of everyone's, oldest first."""
    folder = places.own(project, places.LOGS)
    return sorted(path.name for path in folder.glob(f"*_{ai}.md") if _NAME.fullmatch(path.name))


def path_of(project: Project, name: str) -> Path:
    return places.own(project, places.LOGS, name)


def start_log(project: Project, state: State, ai: str) -> None:
    started = time.strftime("%Y-%m-%d %H:%M:%S")
    header = _HEADER.format(ai.upper(), started, state["session_count"], _MODES[state["mode"]])
    with suppress(OSError, MozyoError):
        _append(path_of(project, f"{places.stamp()}_{ai}.md"), header)


def log(project: Project, ai: str, label_key: str, detail: str, **values: object) -> None:
    """Add a line to the agent's newest log, if it has one. `values` fill in the label."""
    line = f"- [{time.strftime('%H:%M:%S')}] [MCP] {words.say(label_key, **values)}: {one_line(detail)}\n"
    with suppress(OSError, MozyoError):
        if logs := names(project, ai):
            _append(path_of(project, logs[-1]), line)


def collect(project: Project) -> dict[str, str]:
    return {name: path_of(project, name).read_text("utf-8-sig", errors="replace") for name in names(project)}


def restore(project: Project, logs: dict[str, str]) -> int:
    """Write the logs that the project lacks, and count them. Any other kind of name is passed over."""
    restored = 0
    for name, text in logs.items():
        with suppress(OSError, MozyoError):
            if _NAME.fullmatch(name) and not (path := path_of(project, name)).exists():
                _append(path, text)
                restored += 1
    return restored


def _append(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
