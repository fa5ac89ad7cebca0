"""The files that the relay keeps beside AI_STATE.json."""

import time
from pathlib import Path
from typing import Any

import msgspec

from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import files, paths
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.words import refusal

HANDOFF = "HANDOFF.md"
ARCHIVE = "AI_STATE.archive.json"
LOGS = "ai_sessions"


def own(project: Project, *parts: str) -> Path:
    """A path of ours. A link in a clone can turn it neither outwards nor into, say, `.git/config`."""
    path = paths.inside(project.root, *parts)
    if path.resolve().name != path.name:
        raise refusal("link_to_other_file", path=path)
    return path


def whole_path(given: str) -> Path:
    """A caller's path. A relative one is refused: the caller cannot know the server's folder."""
    path = paths.expanded(given.strip())
    if not path.is_absolute() or "\0" in given:
        raise refusal("path_not_absolute", path=one_line(given)[:500])
    return path


def stamp() -> str:
    """The time, as it is written in file names."""
    return time.strftime("%Y%m%d_%H%M%S")


def write_stamped(project: Project, prefix: str, data: bytes) -> Path:
    """Write `<prefix>_<time>.json` under a name that is free, as private as the state is."""
    stem, suffix, number = f"{prefix}_{stamp()}", "", 1
    while True:
        path = project.root / f"{stem}{suffix}.json"
        try:
            files.create(path, data, like=project.state_path)
        except FileExistsError:
            suffix = f"_{(number := number + 1)}"
        else:
            return path


def read_object(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise refusal("file_missing", path=path)
    try:
        return msgspec.json.decode(files.read_text(path), type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError) as error:
        raise refusal("file_not_object", path=path, cause=error) from None
