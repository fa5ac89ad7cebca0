"""What an agent would find on disk if a prompt mentioned it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mozyo_bridge.core.profile import Mentions
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import paths

_MOST_FOLDERS = 5000
"""A repository's links may loop, or lead to the whole disk."""


def names(mentions: Mentions, workspace: Path) -> set[str]:
    """The names, folded, of the entries of the folders in `mentions`."""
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
    folders = [place]
    for folder in islice(folders, _MOST_FOLDERS):  # The list grows as it is read, nearest first.
        with suppress(OSError):
            if (path := folder / manifest).is_file():
                with path.open(encoding="utf-8", errors="replace") as file:
                    named = re.search(r"(?m)^name:\W*([\w:-]+)", file.read(65_536))
                yield named[1] if named else folder.name
            if len(folders) < _MOST_FOLDERS:
                folders += filter(Path.is_dir, folder.iterdir())
