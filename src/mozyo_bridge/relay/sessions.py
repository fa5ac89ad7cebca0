"""The logs in `ai_sessions/`, one per turn of an agent.

They are a by-product of changes that are already saved, so a log that cannot be written fails no call.
"""

import time
from contextlib import suppress
from pathlib import Path

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import paths
from mozyo_bridge.relay import words
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.state import State

FOLDER = "ai_sessions"

# Part of the file format: the same in either language.
_HEADER = "# セッションログ: {}\n**開始日時:** {}\n**セッション番号:** {}\n**モード:** {}\n\n## 作業ログ\n"
_MODES = {"plan": "仕様検討・設計", "implement": "実装", "review": "レビュー", "debug": "デバッグ"}


def stamp() -> str:
    """The time, as it is written in file names."""
    return time.strftime("%Y%m%d_%H%M%S")


def names(project: Project, ai: str = "*") -> list[str]:
    """The file names of an agent's logs, or of everyone's, oldest first."""
    folder = paths.inside(project.root, FOLDER)
    return sorted(path.name for path in folder.glob(f"[0-9]*_{ai}.md"))


def path_of(project: Project, name: str) -> Path:
    return paths.inside(project.root, FOLDER, name)


def start_log(project: Project, state: State, ai: str) -> None:
    started = time.strftime("%Y-%m-%d %H:%M:%S")
    header = _HEADER.format(ai.upper(), started, state["session_count"], _MODES[state["mode"]])
    with suppress(OSError, MozyoError):
        path = path_of(project, f"{stamp()}_{ai}.md")
        path.parent.mkdir(exist_ok=True)
        _append(path, header)


def log(project: Project, ai: str, label_key: str, detail: str, **values: object) -> None:
    """Add a line to the agent's newest log, if it has one. `values` fill in the label."""
    line = f"- [{time.strftime('%H:%M:%S')}] [MCP] {words.say(label_key, **values)}: {one_line(detail)}\n"
    with suppress(OSError, MozyoError):
        if logs := names(project, ai):
            _append(path_of(project, logs[-1]), line)


def _append(path: Path, text: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(text)
