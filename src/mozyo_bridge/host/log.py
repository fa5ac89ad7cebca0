"""The event log: one JSON line per outcome, in two files of bounded size."""

import importlib
import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from types import ModuleType

import msgspec
import trio

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Message, Outcome, Reason, Status
from mozyo_bridge.host.locks import Lock
from mozyo_bridge.host.paths import Home

MAX_BYTES = 5 * 1024 * 1024
_SCREEN_CHARS = 8000


class Event(msgspec.Struct, frozen=True):
    timestamp: datetime
    id: str
    status: Status
    reason: Reason
    sender: str | None
    receiver: str
    target: str | None
    session: str | None
    kind: str | None
    anchor: Anchor | None
    next_action: str
    timings_ms: dict[str, float]
    screen: str | None = None
    """What the pane showed, when that kept the message from going out."""


class Log:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._path = home.database.with_name("events.jsonl")
        self._older = self._path.with_suffix(".1.jsonl")
        self._unwritten: list[Event] = []
        self._read: dict[bytes, int] = {}

    def note(self, message: Message, outcome: Outcome, screen: str | None = None) -> None:
        stopped = screen and outcome.status not in (Status.SENT, Status.PENDING_INPUT)
        self._unwritten.append(
            Event(
                timestamp=datetime.now(UTC),
                id=outcome.id,
                status=outcome.status,
                reason=outcome.reason,
                sender=message.sender.name if message.sender else None,
                receiver=outcome.receiver,
                target=outcome.target,
                session=message.to.session if message.to else None,
                kind=outcome.kind,
                anchor=outcome.anchor,
                next_action=outcome.next_action,
                timings_ms=outcome.timings_ms,
                screen=_storable(screen) if screen and stopped else None,
            )
        )

    def flush(self) -> None:
        """Write what was noted. Loading structlog takes longer than a send, so no send waits for it."""
        events, self._unwritten = self._unwritten, []
        if not events:
            return
        structlog = load_structlog()
        # A full disk must not turn a delivered message into an error.
        with suppress(OSError), Lock(self._home, "log") as lock:
            lock.take_blocking()
            if self._path.exists() and self._path.stat().st_size > MAX_BYTES:
                self._path.replace(self._older)
            with self._path.open("a+b") as file:
                if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
                    file.write(b"\n")  # A line that was cut short must not take the next with it.
                render = structlog.processors.JSONRenderer(lambda event, **_: msgspec.json.encode(event))
                logger = structlog.BoundLogger(structlog.BytesLogger(file), [render], {})
                for event in events:
                    logger.info("delivery", **msgspec.structs.asdict(event))

    def events(self) -> Iterator[Event]:
        """The events that this object has not yet given out: at first, all of them."""
        for path in (self._older, self._path):
            with suppress(FileNotFoundError, NotADirectoryError), path.open("rb") as file:
                # A file is known by its first line, whichever name it has by now.
                identity = file.readline()
                start = file.seek(self._read.get(identity, 0))
                lines, newline, _ = file.read().rpartition(b"\n")
                self._read[identity] = start + len(lines + newline)
                yield from _decode(lines)

    async def follow(self) -> AsyncIterator[Event]:
        while True:
            for event in self.events():
                yield event
            await trio.sleep(0.2)


def _storable(screen: str) -> str:
    from mozyo_bridge.host import config  # A send that goes well has no need of it.

    try:
        return config.redact(screen).rstrip()[-_SCREEN_CHARS:]
    except MozyoError as error:
        return f"(not stored, since the tokens to hide are unknown: {error})"


def load_structlog() -> ModuleType:
    """structlog without rich, which doubles its load time for a console renderer that we do not use."""
    hide_rich = "rich" not in sys.modules
    if hide_rich:
        sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("structlog")
    finally:
        if hide_rich:
            del sys.modules["rich"]


def _decode(lines: bytes) -> Iterator[Event]:
    decoder = msgspec.json.Decoder(Event)
    for line in lines.splitlines():
        with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A line cut short by a full disk.
            yield decoder.decode(line)
