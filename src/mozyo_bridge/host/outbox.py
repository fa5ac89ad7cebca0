"""The outbox: every message from before its first look until a week after its end.

A *trace* records an attempt before its first byte is written, and stays until the pane is known to
be free of its text. It is how one process cleans up after another. A row of *records* says that a
message's delivery record has yet to be posted to its ticket.
"""

import time

from msgspec import Struct, json, structs

from mozyo_bridge.core.attempt import Attempt
from mozyo_bridge.core.message import Address, Message, Outcome, Reason, Status, conclude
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
        with self._store.transaction():
            if earlier := self.earlier(message, to):
                return earlier
            self._store.run(
                "INSERT INTO messages (id, socket, pane, key, message) VALUES (?, ?, ?, ?, ?)",
                *(message.id, to.socket, to.pane, _key(message, to), json.encode(message)),
            )
            if message.receipt:
                self._store.run("INSERT INTO records (id) VALUES (?)", message.id)
        return None

    def earlier(self, message: Message, to: Address) -> Entry | None:
        key = _key(message, to)
        for entry in self._entries("key = ?", key) if key else []:
            if entry.outcome is None or entry.outcome.status is not Status.BLOCKED:
                return entry
        return None

    def get(self, message_id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", message_id)), None)

    def waiting(self) -> list[Entry]:
        return self._entries("ended IS NULL")

    def queue(self, socket: str, pane: str) -> list[Entry]:
        return self._entries("ended IS NULL AND NOT parked AND socket = ? AND pane = ?", socket, pane)

    def record(self, message: Message, outcome: Outcome) -> None:
        if outcome.status is Status.DEFERRED:
            self._store.run(
                "UPDATE messages SET outcome = ?, parked = ? WHERE id = ? AND ended IS NULL",
                *(json.encode(outcome), outcome.reason is Reason.RECOVERING, message.id),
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

    def forward(self, to: Address) -> None:
        """Point a team member's waiting messages to where it now is. Until then, they are parked."""
        with self._store.transaction():
            for entry in self.waiting():
                if (old := entry.message.to) and (old.team, old.name) == (to.team, to.name):
                    message = structs.replace(entry.message, to=to)
                    outcome = entry.outcome and conclude(message, Status.DEFERRED, Reason.STARTING, {})
                    self._store.run(
                        "UPDATE messages SET socket = ?, pane = ?, message = ?, outcome = ?, parked = 0 "
                        "WHERE id = ?",
                        *(
                            to.socket,
                            to.pane,
                            json.encode(message),
                            outcome and json.encode(outcome),
                            message.id,
                        ),
                    )

    def mark_alerted(self, message: Message) -> None:
        self._store.run("UPDATE messages SET alerted = 1 WHERE id = ?", message.id)

    def unfinished(self) -> list[tuple[str, str]]:
        """The socket and id of each pane with a message to deliver or text to clear."""
        return self._store.run(
            "SELECT socket, pane FROM messages WHERE ended IS NULL AND NOT parked "
            "UNION SELECT socket, pane FROM traces WHERE made > ?",
            time.time() - _WATCH_TRACES,
        )

    def unrecorded(self) -> list[Entry]:
        """The ended messages whose delivery record is owed."""
        return self._entries("+ended IS NOT NULL AND id IN (SELECT id FROM records)")

    def claim_record(self, message_id: str, seconds: float) -> int:
        """The number of this claim, or 0 if the record is another's or no longer owed."""
        now = time.time()
        with self._store.transaction():
            free = self._store.run(
                "SELECT claims + 1 FROM records WHERE id = ? AND claimed_until <= ?", message_id, now
            )
            claims: int = free[0][0] if free else 0
            if claims:
                self._store.run("REPLACE INTO records VALUES (?, ?, ?)", message_id, claims, now + seconds)
        return claims

    def close_record(self, message_id: str, *, posted: bool) -> None:
        with self._store.transaction():
            self._store.run("DELETE FROM records WHERE id = ?", message_id)
            if (entry := self.get(message_id)) and entry.outcome:
                outcome = json.encode(structs.replace(entry.outcome, recorded=posted))
                self._store.run("UPDATE messages SET outcome = ? WHERE id = ?", outcome, message_id)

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


def _key(message: Message, to: Address) -> str | None:
    receiver = f"{to.team} {to.name}" if to.team else f"{to.server} {to.pane}"
    return f"{receiver} {message.options.key}" if message.options.key else None
