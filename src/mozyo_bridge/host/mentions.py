"""What an agent would find on disk if a prompt mentioned it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mozyo_bridge.core.profile import Mentions
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import paths

_DEPTH = 6


def names(mentions: Mentions, workspace: Path) -> set[str]:
    """They are folded."""
    folders = [paths.expanded(os.path.expandvars(folder)) for folder in mentions.folders]
    found: list[str] = []
    if mentions.manifest:
        for place in {base / folder for base in (workspace, *workspace.parents) for folder in folders}:
            found += _declared(place, mentions.manifest)
    else:
        for folder in folders:
            with suppress(OSError):
                found += [path.name for path in (workspace / folder).iterdir()]
    return set(map(fold, found))


def _declared(place: Path, manifest: str) -> Iterator[str]:
    for folder, children, files in os.walk(place, followlinks=True):
        path = Path(folder, manifest)
        if len(path.parts) - len(place.parts) > _DEPTH:
            children.clear()
        if manifest in files and path.is_file():
            with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
                named = re.search(r"(?m)^name:\W*([\w:-]+)", file.read(65_536))
                yield named[1] if named else path.parent.name
