"""A team and its members, as they are stored."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from mozyo_bridge.core.message import Address


class MemberState(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    WAITING = "waiting"
    RATE_LIMITED = "rate_limited"
    STARTING = "starting"
    DEAD = "dead"
    UNKNOWN = "unknown"


class Team(Struct, frozen=True):
    root: str
    """The project's folder, which identifies the team."""
    socket: str
    session: str
    layout: Literal["tiled", "windows"] = "windows"
    up: bool = True
    lost: bool = False
    """Its session is gone, so there is nothing to watch until a person has it rebuilt."""
    conductor: str | None = None
    """The member that reports go to."""


class Handover(Struct, frozen=True):
    id: str
    text: str


class Member(Struct, frozen=True):
    team: str
    name: str
    kind: str
    cwd: str
    role: str = ""
    briefing: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    address: Address | None = None
    conversation: str | None = None
    down: bool = False
    """A person exited it, or its restarts were given up. Only a person starts it again."""
    handover: Handover | None = None
    """Saved before its context is cleared, and kept until it has been sent."""
    attempts: int = 0
    """Restarts and clears in a row that did not last. The latest was at `attempted`."""
    attempted: float = 0
    told: str | None = None
    """The condition that the person has been told of."""
