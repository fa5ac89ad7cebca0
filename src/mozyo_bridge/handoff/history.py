"""Questions put to the event log."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Status
from mozyo_bridge.core.text import fold
from mozyo_bridge.host.log import Event

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Query(Struct, frozen=True):
    id: str | None = None
    status: Status | None = None
    to: str | None = None
    since: datetime | None = None

    def matches(self, event: Event) -> bool:
        return (
            self.id in (None, event.id)
            and self.status in (None, event.status)
            and (self.to is None or fold(self.to) in (fold(event.receiver), event.target))
            and (self.since is None or event.timestamp >= self.since)
        )


class Stats(Struct, frozen=True):
    events: int
    by_status: dict[str, int]
    by_reason: dict[str, int]
    marker_ms: dict[str, float]
    """Percentiles of the time from a paste until it was seen in the composer."""


def parse_since(text: str) -> datetime:
    try:
        if span := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", fold(text)):
            return datetime.now(UTC) - timedelta(seconds=float(span[1]) * _UNITS[span[2]])
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise MozyoError(
            f"--since takes an age (90s, 15m, 2h, 1d) or a time (2027-01-31T09:00), not {text!r}"
        ) from None


def stats(events: Iterable[Event]) -> Stats:
    events = list(events)
    waits = sorted(event.timings_ms["marker"] for event in events if "marker" in event.timings_ms)
    return Stats(
        len(events),
        dict(Counter(str(event.status) for event in events).most_common()),
        dict(Counter(str(event.reason) for event in events).most_common()),
        {f"p{rank}": waits[math.ceil(len(waits) * rank / 100) - 1] for rank in (50, 95, 99) if waits},
    )
