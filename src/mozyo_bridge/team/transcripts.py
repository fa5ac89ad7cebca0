"""Finding and reading the files in which agents keep their conversations."""

import glob
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mozyo_bridge.core import transcript
from mozyo_bridge.core.profile import Conversations
from mozyo_bridge.core.transcript import Event
from mozyo_bridge.host import paths


def home(kept: Conversations, env: Mapping[str, str]) -> Path:
    """The agent's own folder, when it runs with `env` added to our environment."""
    return paths.absolute({**os.environ, **env}.get(kept.home_variable) or kept.home)


def find(kept: Conversations, env: Mapping[str, str], conversation: str = "") -> list[Path]:
    """The transcripts whose id starts with `conversation`."""
    if kept.transcripts is None:
        return []
    return sorted(home(kept, env).glob(kept.transcripts.replace("{id}", glob.escape(conversation))), key=str)


class Transcript:
    def __init__(self, path: Path, kept: Conversations, start: int = 0) -> None:
        self._path, self._format, self._read = path, kept.format, start
        self._events: list[Event] = []

    def events(self) -> list[Event]:
        """All from `start` on. Only what was added since the last call is read."""
        with suppress(FileNotFoundError):
            if self._path.stat().st_size > self._read:
                with self._path.open("rb") as file:
                    file.seek(self._read)
                    while (line := file.readline()).endswith(b"\n"):
                        self._read += len(line)
                        self._events += transcript.events([line], self._format)
        return self._events
