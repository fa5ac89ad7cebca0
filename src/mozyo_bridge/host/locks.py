"""Locks between processes. The kernel frees one when its holder dies, however it dies."""

import fcntl
import zlib
from typing import BinaryIO, Self

import trio

from mozyo_bridge.host.paths import Home


class Lock:
    """Use as `with Lock(...) as lock:`, and take it inside. Leaving the block frees it."""

    def __init__(self, home: Home, kind: str, scope: str = "") -> None:
        try:
            self._file: BinaryIO = (home.state / f"{kind}-{zlib.crc32(scope.encode()):08x}.lock").open("ab")
        except OSError as error:
            raise home.unwritable(error.strerror) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def take(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def take_blocking(self) -> None:
        """For locks that are held only across a few system calls."""
        fcntl.flock(self._file, fcntl.LOCK_EX)

    async def wait_taken(self) -> None:
        while not self.take():
            await trio.sleep(0.01)


def pane_lock(home: Home, socket: str, pane: str) -> Lock:
    return Lock(home, f"pane{pane[1:]}", socket)


def supervisor_lock(home: Home, socket: str) -> Lock:
    return Lock(home, "supervisor", socket)
