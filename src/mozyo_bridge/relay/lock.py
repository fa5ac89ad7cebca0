"""AI_STATE.lock, in the form that multiai-relay-mcp 1.1.6 also uses: a file that holds its owner's pid.

Whoever creates the file holds the lock. The delicate step is to remove the file of a dead owner:
of two waiters that both did so, the second would remove a lock that the first had taken by then.
So a waiter first raises a flag, a file named after its pid, and goes on only if it then sees no
other. Of any two, at least one sees the other's flag. A dead waiter's flag is anybody's to remove,
because its name is never used again.

A pid means nothing in another container or sandbox, so where there is `flock`, the owner holds that too.
"""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mozyo_bridge.relay.words import refusal

NAME = "AI_STATE.lock"
PATIENCE = 10.0
"""Seconds to wait for one owner. A lock that keeps changing hands is busy, not stuck."""
_POLL = 0.01
_UNSIGNED = 2.0  # a new lock is empty for an instant
_OLD = 30.0
_HEX = "[0-9a-f]" * 8
_DRAFTS = (
    "AI_STATE_????????.tmp",
    *(f".{name}.{_HEX}" for name in ("AI_STATE.json", "AI_STATE.archive.json", "HANDOFF.md")),
)


class Owner(NamedTuple):
    pid: int | None
    since: float
    flocked: bool = False

    @property
    def gone(self) -> bool:
        if self.flocked:
            return False
        # Only a contended lock pays for this import. (`os.kill(pid, 0)` would kill on Windows.)
        import psutil  # type: ignore[import-untyped]

        age = abs(time.time() - self.since)
        if self.pid is None:
            return age > _UNSIGNED
        try:
            process = psutil.Process(self.pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            if age <= _OLD:
                return False
            # The pid may have been reused. A relay that is merely suspended will still write.
            command = " ".join(process.cmdline())
            is_relay = "multiai" in command or "mozyo" in command
            return not is_relay or process.create_time() > self.since + _UNSIGNED
        except psutil.NoSuchProcess:
            return True
        except psutil.AccessDenied:
            return age > _OLD


def owner(root: Path) -> Owner | None:
    try:
        with (root / NAME).open("rb") as file:
            text = file.read(20).strip()
            pid = int(text) if text.isdigit() and 0 < int(text) < 2**31 else None
            return Owner(pid, os.fstat(file.fileno()).st_mtime, not _flock(file, take=False))
    except FileNotFoundError:
        return None


def _flock(file: BinaryIO, *, take: bool) -> bool:
    """Take the kernel's lock, or only try it. False if another has it."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX if take else fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (ImportError, OSError) as error:  # Windows and some network drives have none.
        return not isinstance(error, BlockingIOError)
    return True


class Lock:
    """Re-entrant within a thread. A process needs exactly one for each project."""

    def __init__(self, root: Path, patience: float = PATIENCE) -> None:
        self._root, self._path, self._patience = root, root / NAME, patience
        self._threads = threading.RLock()
        self._taken = False
        self._swept = False

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._threads, ExitStack() as kept_open:
            if self._taken:
                yield
                return
            self._take(kept_open)
            self._taken = True
            try:
                self._sweep()
                yield
            finally:
                self._taken = False
                if self.is_ours:
                    despite_readers(self._path.unlink)

    @property
    def is_ours(self) -> bool:
        holder = owner(self._root)
        return holder is not None and holder.pid == os.getpid()

    def _take(self, kept_open: ExitStack) -> None:
        awaited, deadline = None, time.monotonic() + self._patience
        while True:
            with suppress(FileExistsError):
                return despite_readers(lambda: self._create(kept_open))
            holder = None
            with suppress(PermissionError):  # Windows, while the file is being deleted
                holder = owner(self._root)
            if holder and holder != awaited:
                awaited, deadline = holder, time.monotonic() + self._patience
            if time.monotonic() > deadline:
                raise refusal("lock_held", path=self._path, pid=holder.pid if holder else "?")
            if not (holder and holder.gone and self._clear(holder)):
                time.sleep(random.uniform(0, _POLL))

    def _create(self, kept_open: ExitStack) -> None:
        with self._path.open("xb", buffering=0) as file:
            if os.name != "nt":  # There, an open file cannot be removed.
                _flock(file, take=True)
                kept_open.callback(os.close, os.dup(file.fileno()))
            file.write(b"%d" % os.getpid())

    def _clear(self, dead: Owner) -> bool:
        flag = self._root / f"{NAME}.{os.getpid()}.{os.urandom(4).hex()}"
        flag.touch()
        try:
            if self._live_flags() != [flag] or owner(self._root) != dead:
                return False
            despite_readers(lambda: self._path.unlink(missing_ok=True))
            self._swept = False
            return True
        finally:
            flag.unlink(missing_ok=True)

    def _live_flags(self) -> list[Path]:
        live = []
        for flag in self._root.glob(f"{NAME}.*.{_HEX}"):
            pid = flag.name.split(".")[2]
            with suppress(FileNotFoundError):
                if Owner(int(pid) if pid.isdecimal() else None, flag.stat().st_mtime).gone:
                    flag.unlink()
                else:
                    live.append(flag)
        return live

    def _sweep(self) -> None:
        """Remove what killed writers left. Drafts are made under the lock, so none is in use."""
        if not self._swept:
            self._live_flags()
            for pattern in _DRAFTS:
                for draft in self._root.glob(pattern):
                    draft.unlink(missing_ok=True)
            self._swept = True


def despite_readers(change: Callable[[], object]) -> None:
    """Windows refuses to replace or delete a file for as long as another process is reading it."""
    for _ in range(100 if os.name == "nt" else 0):
        with suppress(PermissionError):
            change()
            return
        time.sleep(_POLL)
    change()
