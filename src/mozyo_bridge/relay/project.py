"""A project folder and its AI_STATE.json, which several processes read and write at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files
from mozyo_bridge.relay.lock import Lock, despite_readers
from mozyo_bridge.relay.snapshot import Snapshot, encoded, parsed
from mozyo_bridge.relay.state import State, check_text, new_state, now, repair
from mozyo_bridge.relay.words import refusal

STATE_FILE = "AI_STATE.json"

_LOCKS: dict[Path, Lock] = {}


class _Memory:
    last: Snapshot | None = None


@lru_cache(maxsize=4)
def _memory(root: Path) -> _Memory:
    return _Memory()


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.state_path = root / STATE_FILE
        self._real_root = root.resolve()

    @property
    def exists(self) -> bool:
        return self.state_path.is_file()

    def read(self) -> State:
        """The state as it is on disk now. It is shared, so do not change it."""
        return self._load().state

    @contextmanager
    def edit(self) -> Iterator[State]:
        """A state to change (see `Snapshot.draft`), which is on disk when the block has ended."""
        with self.locked():
            before = self._load()
            state = before.draft()
            yield state
            if state != before.state:
                state["last_updated"] = now()
                self._save(state, before)

    @contextmanager
    def locked(self) -> Iterator[None]:
        try:
            with self._lock.held():
                yield
        except OSError as error:
            raise refusal("cannot_write", path=self.root, detail=error) from None

    def create(self, name: str) -> None:
        """Start a state, unless another process has just done so."""
        check_text("project_name", name, required=True)
        with self.locked():
            if not self.state_path.exists():
                self._save(new_state(name), None)
                _memory(self._real_root).last = None  # a new file lacks a key that reading supplies

    def replace(self, state: State) -> Path | None:
        """Put `state` in place of the file. A damaged one is copied first, to the path returned."""
        state, copy = repair(state) | {"last_updated": now()}, None
        with self.locked():
            try:
                self._load()
            except MozyoError:
                copy = files.back_up(self.state_path) if self.exists else None
            self._save(state, None)
        return copy

    @property
    def _lock(self) -> Lock:
        return _LOCKS.setdefault(self._real_root, Lock(self._real_root))

    def _load(self) -> Snapshot:
        memory = _memory(self._real_root)
        last = memory.last
        try:
            if last and _holds(self.state_path, last.data):
                return last
            memory.last = last = parsed(self.state_path.read_bytes(), last)
        except FileNotFoundError:
            raise refusal("state_missing", path=self.state_path) from None
        except OSError as error:
            raise refusal("cannot_read", path=self.state_path, detail=error.strerror) from None
        except MozyoError as error:
            raise refusal("state_damaged", path=self.state_path, cause=error) from None
        return last

    def _save(self, state: State, before: Snapshot | None) -> None:
        after = encoded(state, before)
        if not self._lock.is_ours:
            raise refusal("lock_lost")
        if self.state_path.is_symlink():  # it could lead to any JSON file, which our lock does not cover
            raise refusal("state_is_link", path=self.state_path)
        despite_readers(lambda: files.write_atomic(self.state_path, after.data))
        _sync_folder(self.root)
        _memory(self._real_root).last = after


def _holds(path: Path, data: bytes) -> bool:
    """Compares the content, because times and inode numbers repeat. Small reads stay in the CPU's cache."""
    with path.open("rb", buffering=0) as file:
        offset = 0
        while chunk := file.read(1 << 16):
            if not data.startswith(chunk, offset):
                return False
            offset += len(chunk)
    return offset == len(data)


def _sync_folder(folder: Path) -> None:
    """Make the rename outlast a power cut. Windows and some network drives have no such call."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
