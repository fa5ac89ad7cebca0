"""The outbox: every message from before its first look until a week after its end.

A *trace* records an attempt before its first byte is written, and stays until the pane is known to
be free of its text. It is how one process cleans up after another.
"""

import time

from msgspec import Struct, json, structs

from mozyo_bridge.core.attempt import Attempt
from mozyo_bridge.core.message import Address, Message, Outcome, Status
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.host.store import Store

_KEEP = 7 * 86400
_WATCH_TRACES = 600
"""How long a trace alone keeps the supervisor watching. After that, the next send deals with it."""


class Entry(Struct, frozen=True):
    message: Message
    outcome: Outcome | None
    """What the sender was last told, if anything."""
    alerted: bool
    open: bool


class Trace(Struct, frozen=True):
    message: str
    to: Address
    attempt: Attempt
    force: bool
    withdrawn: bool = False
    """Its sender has given the attempt up, so only its text is left to deal with."""

    def pressed(self, pane: Pane) -> bool:
        """Whether the submit key went out. tmux itself records that, so a killed sender cannot miss it."""
        return pane.stamp == self.attempt.token


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, message: Message, to: Address) -> Entry | None:
        """Store the message, or return the earlier one with its key that is not known to have failed."""
        key = message.options.key and f"{to.server} {to.pane} {message.options.key}"
        with self._store.transaction():
            for earlier in self._entries("key = ?", key) if key else []:
                if earlier.outcome is None or earlier.outcome.status is not Status.BLOCKED:
                    return earlier
            self._store.run(
                "INSERT INTO messages (id, socket, pane, key, message) VALUES (?, ?, ?, ?, ?)",
                *(message.id, to.socket, to.pane, key or None, json.encode(message)),
            )
        return None

    def get(self, message_id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", message_id)), None)

    def waiting(self) -> list[Entry]:
        return self._entries("ended IS NULL")

    def queue(self, socket: str, pane: str) -> list[Entry]:
        return self._entries("ended IS NULL AND socket = ? AND pane = ?", socket, pane)

    def record(self, message: Message, outcome: Outcome) -> None:
        if outcome.status is Status.DEFERRED:
            self._store.run(
                "UPDATE messages SET outcome = ? WHERE id = ? AND ended IS NULL",
                json.encode(outcome),
                message.id,
            )
            return
        now = time.time()
        self._store.run(
            "UPDATE messages SET message = ?, outcome = ?, ended = ? WHERE id = ?",
            *(json.encode(structs.replace(message, text="")), json.encode(outcome), now, message.id),
        )
        if outcome.status in (Status.SENT, Status.PENDING_INPUT):
            # A terminal keeps order: nothing pasted before this message can still land.
            self._store.run(
                "DELETE FROM traces WHERE (socket, pane) = (SELECT socket, pane FROM messages WHERE id = ?)",
                message.id,
            )
        self._store.run("DELETE FROM messages WHERE ended < ?", now - _KEEP)
        self._store.run("DELETE FROM traces WHERE made < ?", now - _KEEP)

    def mark_alerted(self, message: Message) -> None:
        self._store.run("UPDATE messages SET alerted = 1 WHERE id = ?", message.id)

    def unfinished(self) -> list[tuple[str, str]]:
        """The socket and id of each pane with a message to deliver or text to clear."""
        return self._store.run(
            "SELECT socket, pane FROM messages WHERE ended IS NULL "
            "UNION SELECT socket, pane FROM traces WHERE made > ?",
            time.time() - _WATCH_TRACES,
        )

    def traces(self, socket: str, pane: str) -> list[Trace]:
        """Newest first."""
        rows = self._store.run(
            "SELECT trace FROM traces WHERE socket = ? AND pane = ? ORDER BY made DESC", socket, pane
        )
        return [json.decode(trace, type=Trace) for (trace,) in rows]

    def leave(self, trace: Trace) -> None:
        self._store.run(
            "REPLACE INTO traces VALUES (?, ?, ?, ?, ?)",
            *(trace.attempt.token, trace.to.socket, trace.to.pane, time.time(), json.encode(trace)),
        )

    def forget(self, trace: Trace) -> None:
        self._store.run("DELETE FROM traces WHERE token = ?", trace.attempt.token)

    def _entries(self, where: str, *values: object) -> list[Entry]:
        rows = self._store.run(
            f"SELECT message, outcome, alerted, ended FROM messages WHERE {where} ORDER BY seq", *values
        )
        return [
            Entry(
                json.decode(message, type=Message),
                json.decode(outcome, type=Outcome) if outcome else None,
                bool(alerted),
                ended is None,
            )
            for message, outcome, alerted, ended in rows
        ]
