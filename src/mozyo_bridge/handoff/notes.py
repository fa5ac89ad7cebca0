"""Notes: the ticket entries that a handoff writes before it points to them."""

import hashlib
import tempfile
from pathlib import Path

from msgspec import json

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Message, new_id
from mozyo_bridge.core.text import defuse
from mozyo_bridge.host import config, files, paths
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.trackers.tracker import Tracker

MAX_BYTES = 60_000
"""Redmine on MySQL and GitHub both stop at 64 K."""
_KEEP = 7 * 86400


def text_of(note: str | None, file: str | Path | None) -> str:
    if note is not None and file is not None:
        raise MozyoError("give --note or --note-file, not both")
    text = _read(file) if file is not None else note or ""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise _too_large()
    text = defuse(text).strip("\n").rstrip()
    if text.strip() in ("", "-"):
        raise MozyoError("the note is empty; give its text with --note, or its file with --note-file")
    return config.redact(text)


def _read(file: str | Path) -> str:
    """Agents call this outside their sandbox and unasked, so it must not publish any file they name."""
    path, root = paths.absolute(file), paths.repo_root()
    folders = [Path(tempfile.gettempdir()), Path("/tmp")]
    if any((root / sign).exists() for sign in paths.ROOT_SIGNS):
        folders.append(root)
    home = paths.absolute("~")
    if path.is_relative_to(home):  # A home that is itself a repository is no project.
        folders = [folder for folder in folders if not home.is_relative_to(folder.resolve())]
    if not any(path.is_relative_to(folder.resolve()) for folder in folders):
        raise MozyoError(f"{path} is outside the project and the temporary folder; copy it into one of them")
    try:
        if not path.is_file():
            raise MozyoError(f"{path} is not a regular file; check --note-file")
        if path.stat().st_size > 2 * MAX_BYTES:
            raise _too_large()
        return files.read_text(path)
    except OSError as error:
        raise MozyoError(f"cannot read {path} ({error.strerror}); check --note-file") from None


def _too_large() -> MozyoError:
    return MozyoError(f"the note is larger than {MAX_BYTES:,} bytes; shorten it, or point to a file in it")


class Note:
    """Its reference is stored until a message points to it, so a repeated command finds the same entry."""

    def __init__(self, store: Store, tracker: Tracker, ticket: Anchor, text: str, message: Message) -> None:
        self._store, self._tracker, self._ticket, self._text = store, tracker, ticket, text
        self._made = message.created
        same = (tracker.site, ticket, text, message.label.kind, message.label.receiver, message.sender)
        self._digest = hashlib.sha256(json.encode(same)).hexdigest()

    async def write(self) -> Anchor:
        fresh = new_id()
        self._store.run("DELETE FROM notes WHERE made < ?", self._made - _KEEP)
        self._store.run("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", self._digest, fresh, self._made)
        [(reference,)] = self._store.run("SELECT reference FROM notes WHERE digest = ?", self._digest)
        entry = await self._tracker.write(self._ticket, self._text, reference, again=reference != fresh)
        return self._ticket.at(entry)

    def spend(self) -> None:
        """From now on, the same words are a new note."""
        self._store.run("DELETE FROM notes WHERE digest = ?", self._digest)
