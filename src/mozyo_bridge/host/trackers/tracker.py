"""What all trackers share: how an answer is read, and how a note is written once.

No tracker takes an idempotency key, and Redmine does not even say which journal it made. So each note
ends with a reference of ours, and whenever the fate of a write is in doubt we look for that reference
and do not write again.

Errors name neither the address nor the token, because they go into panes and the log.
"""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple, TypeVar

import msgspec
import trio

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import config

T = TypeVar("T")

_TRIES = 4
_LONGEST_WAIT = 15.0


class NoEntry(MozyoError):
    """The tracker answered, and the anchor is not in it."""


class Refused(MozyoError):
    """The tracker will not do this for this user, however often it is asked."""


class Failed(MozyoError):
    """The tracker gave the request up, and may do better with the next."""


class Unanswered(MozyoError):
    """The request may have arrived, and may still be running."""


class Comment(msgspec.Struct, frozen=True):
    id: str
    author: str | None
    created: str | None
    text: str
    private: bool = False


class _Complaint(msgspec.Struct):
    """The body of a refusal. Redmine's errors are strings; Asana's and GitHub's are objects."""

    message: str = ""
    field: str = ""
    code: str = ""
    errors: "list[str | _Complaint]" = []

    def __str__(self) -> str:
        own = self.message or f"{self.field} {self.code}".strip()
        return ": ".join(filter(None, [own, ", ".join(map(str, self.errors))]))


class Reply(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str]
    """By lower-case name."""

    def wait(self) -> float | None:
        """How many seconds the tracker wants to be left alone, if that is why it refused."""
        after, spent = self.headers.get("retry-after", ""), self.headers.get("x-ratelimit-remaining") == "0"
        limited = after or spent or b"rate limit" in self.body
        if self.status != 429 and not (self.status in (403, 503) and limited):
            return None
        if after.isdecimal():
            return float(after)
        with suppress(ValueError):
            if after:
                return max(1, parsedate_to_datetime(after).replace(tzinfo=UTC).timestamp() - time.time())
            if spent:
                return max(1, int(self.headers.get("x-ratelimit-reset", "")) - time.time())
        return 60


class Tracker(ABC):
    name: str
    credentials: str
    """Where the user can put a login right."""
    timeout = 10.0

    def __init__(self, address: str) -> None:
        self.site = hashlib.sha256(f"{self.name} {address}".encode()).hexdigest()[:16]
        """Tells this installation from another, and is safe to store."""

    @abstractmethod
    async def user(self) -> str:
        """The name that the tracker knows us by."""

    @abstractmethod
    async def read(self, anchor: Anchor) -> Comment:
        """The anchor's entry, if it belongs to the anchor's ticket."""

    @abstractmethod
    async def _comments(self, ticket: Anchor) -> list[Comment]:
        """All of them, oldest first."""

    @abstractmethod
    async def _add(self, ticket: Anchor, text: str) -> str | None:
        """Write a comment, and give its id if the tracker tells it."""

    @abstractmethod
    async def _exchange(self, method: str, path: str, body: bytes) -> Reply: ...

    async def write(self, ticket: Anchor, text: str, reference: str, *, again: bool = False) -> str:
        """The id of the one comment with this reference. `again`: an earlier call may have written it."""
        tag = f"(mozyo ref {reference})"
        tries = _TRIES
        while not (again and (found := await self._find(ticket, tag))):
            try:
                found = await self._add(ticket, f"{text}\n\n{tag}")
            except Failed:
                if not (tries := tries - 1):
                    raise
                again = True
                continue
            except Unanswered as error:
                if found := await self._wait_found(ticket, tag):
                    return found
                raise Unanswered(
                    f"{error}, so the note may yet appear; repeat the same command, which looks for it first"
                ) from None
            if found := found or await self._find(ticket, tag):
                return found
            raise Refused(f"{self.name} dropped the note; give your account the permission to add notes")
        return found

    async def _find(self, ticket: Anchor, tag: str) -> str | None:
        # The oldest, since a reply may quote the reference.
        return next((comment.id for comment in await self._comments(ticket) if tag in comment.text), None)

    async def _wait_found(self, ticket: Anchor, tag: str) -> str | None:
        with trio.move_on_after(self.timeout):
            while True:
                with suppress(MozyoError):
                    if found := await self._find(ticket, tag):
                        return found
                await trio.sleep(self.timeout / 10)
        return None

    async def _get(self, path: str, shape: type[T], missing: MozyoError) -> T:
        return self._decode(await self._call("GET", path, missing), shape)

    async def _call(self, method: str, path: str, missing: MozyoError, data: object = None) -> Reply:
        """A successful reply. `missing` is what a 404 means here."""
        body = b"" if data is None else msgspec.json.encode(data)
        for left in reversed(range(_TRIES)):
            try:
                with trio.fail_after(self.timeout):
                    reply = await self._exchange(method, path, body)
            except trio.TooSlowError:
                raise Unanswered(f"{self.name} gave no answer in {self.timeout:g} s") from None
            # A write that met a 503 may have been saved.
            if (wait := reply.wait()) is None or (reply.status == 503 and body):
                break
            if wait > _LONGEST_WAIT or not left:
                raise MozyoError(f"{self.name} is limiting requests; try again in {wait:.0f} s")
            await trio.sleep(wait)
        if reply.status // 100 == 2:
            return reply
        raise missing if reply.status in (404, 410) else self._failure(reply)

    def _failure(self, reply: Reply) -> MozyoError:
        said = f"{self.name} answered {reply.status}"
        with suppress(msgspec.DecodeError, UnicodeDecodeError):
            if why := str(msgspec.json.decode(reply.body, type=_Complaint)):
                said += f" ({one_line(config.redact(why))[:200]})"
        match reply.status:
            case status if status // 100 == 3:
                return Refused(f"{said}, a redirect, which is never followed; configure the final address")
            case 401:
                return Refused(f"{said}: it does not accept the login; check {self.credentials}")
            case 403:
                return Refused(f"{said}: your account lacks the permission; ask the project's manager for it")
            case 409 | 500 | 503:
                return Failed(f"{said}; try again later")
            case status if status > 500:
                return Unanswered(said)
        return Refused(f"{said}: it rejects the request; try the same in its web page to see why")

    def _decode(self, reply: Reply, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Unanswered(f"the answer is not one of {self.name}'s API; check its address") from None
