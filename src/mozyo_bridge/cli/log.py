"""`log`."""

from collections import deque
from typing import Annotated

from cyclopts import Parameter

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Status
from mozyo_bridge.core.text import defuse, fold
from mozyo_bridge.handoff import history
from mozyo_bridge.host.log import Event

_HEADER = "TIME ID FROM TO STATUS REASON MS ANCHOR"


async def log(
    id: str | None = None,
    /,
    *,
    status: Annotated[Status | None, Parameter(name_transform=str.lower)] = None,
    to: str | None = None,
    since: str | None = None,
    limit: int | None = None,
    follow: bool = False,
    stats: bool = False,
    json: bool = False,
) -> None:
    """Review the outcomes of sends.

    ```
    mozyo log --status blocked --since 2h
    ```

    Parameters
    ----------
    id
        Tell this message's story, with the screen that stopped it.
    status
        Only outcomes with this status.
    to
        Only those for this receiver or pane.
    since
        Only those since an age (15m, 2h, 1d) or a time (2027-01-31T09:00).
    limit
        Only the newest so many.
    follow
        Go on printing new ones.
    stats
        Print counts by reason and the marker latency.
    json
        Print a line of JSON for each.
    """
    query = history.Query(id and fold(id), status, to, history.parse_since(since) if since else None)
    show = front.print_json if json else _print_story if id else _print_row
    async with open_crew() as crew:
        events = deque(filter(query.matches, crew.log.events()), None if limit is None else max(limit, 0))
    if id and not events:
        raise MozyoError(f"the log has no message {id!r}; `mozyo log` lists the ids")
    if stats:
        (front.print_json if json else _print_stats)(history.stats(events))
        return
    if show is _print_row:
        front.print_row(*_HEADER.split())
    for event in events:
        show(event)
    if follow:
        async for event in crew.log.follow():
            if query.matches(event):
                show(event)


def _print_row(event: Event) -> None:
    took, anchor = event.timings_ms.get("total"), event.anchor and event.anchor.pointer
    front.print_row(
        _time(event), event.id, event.sender, event.receiver, event.status, event.reason, took, anchor
    )


def _print_story(event: Event) -> None:
    route = f"{event.sender or 'outside'} -> {event.receiver} ({event.target or 'no pane'})"
    steps = ", ".join(f"{step} {ms}" for step, ms in event.timings_ms.items())
    details = [event.anchor.pointer if event.anchor else None, steps and f"ms: {steps}", event.next_action]
    screen = [f"| {row}".rstrip() for row in (event.screen or "").splitlines()]
    lines = [f"{_time(event)} {event.status} ({event.reason}) {route}", *filter(None, details), *screen]
    print(defuse("\n  ".join(lines)), flush=True)


def _print_stats(stats: history.Stats) -> None:
    front.print_table("REASON COUNT", stats.by_reason.items())
    latency = " ".join(f"{rank}={ms}" for rank, ms in stats.marker_ms.items())
    print(f"\nevents: {stats.events}\nmarker latency (ms): {latency or '-'}")


def _time(event: Event) -> str:
    return f"{event.timestamp.astimezone():%Y-%m-%d %H:%M:%S}"
