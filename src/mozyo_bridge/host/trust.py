"""Trust in files of a repository that would run programs. It is given once per content."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from mozyo_bridge.host.store import Store

TEAM_FILE = ".mozyo-bridge/team.toml"
GUARDED = (".tmux.conf", "cli_config.json", TEAM_FILE)
Ask = Callable[[Path], bool]
"""Asks the person whether to trust a file; False where there is no one to ask."""


def guarded_files(repo: Path) -> list[Path]:
    return [path for name in GUARDED if (path := repo / name).is_file()]


def grant(store: Store, path: Path) -> None:
    store.run("REPLACE INTO trusted VALUES (?, ?)", str(path), _digest(path.read_bytes()))


def granted(store: Store, path: Path, content: bytes) -> bool:
    return bool(store.run("SELECT 1 FROM trusted WHERE path = ? AND digest = ?", str(path), _digest(content)))


def allows(store: Store, path: Path, ask: Ask) -> bool:
    # A file directly in the home folder is the user's own, even when that folder counts as the project.
    if path.parent == Path.home().resolve():
        return True
    if granted(store, path, path.read_bytes()):
        return True
    if agreed := ask(path):
        grant(store, path)
    return agreed


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
