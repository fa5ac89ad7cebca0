"""The Python API, for trio. docs/api.md has an example."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypedDict, Unpack

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.core.anchor import Anchor, Kind
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Mode, Options, Outcome, Reason, Status
from mozyo_bridge.handoff import notify
from mozyo_bridge.host import log

__all__ = ["Anchor", "Bridge", "MozyoError", "Outcome", "Reason", "Status", "connect"]


class SendOptions(TypedDict, total=False):
    """The command line's flags of the same names."""

    mode: Mode
    force: bool
    defer: bool
    wait: bool
    key: str | None
    landing_timeout: float
    submit_delay: float


class Bridge:
    """Safe to share between tasks. A cancelled call takes its text back out of the pane."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew

    async def send(self, target: str, text: str, **options: Unpack[SendOptions]) -> Outcome:
        """Send `text` to the agent that a window name or a pane id means."""
        return await sending.send(self._crew, target, text, Options(**options))

    async def broadcast(
        self, text: str, to: Sequence[str] = (), **options: Unpack[SendOptions]
    ) -> list[Outcome]:
        """Send `text` to each of `to`, or to every other agent of the session, concurrently."""
        return await sending.broadcast(
            self._crew, text, [to] if isinstance(to, str) else to, Options(**options)
        )

    async def handoff(
        self,
        to: str,
        kind: Kind,
        anchor: Anchor,
        summary: str | None = None,
        *,
        note: str | None = None,
        note_file: str | Path | None = None,
        record: bool = False,
        verify: bool = True,
        **options: Unpack[SendOptions],
    ) -> Outcome:
        """Point an agent to a ticket entry. With a note, `anchor` names only the ticket."""
        handoff = notify.Handoff(
            to, kind, anchor, summary=summary, note=note, note_file=note_file, record=record, verify=verify
        )
        return await notify.hand_off(self._crew, handoff, Options(**options))


@asynccontextmanager
async def connect(
    *, socket: str | Path | None = None, home: str | Path | None = None, pane: str | None = None
) -> AsyncIterator[Bridge]:
    """Start the actors. `pane` is the sender's, whose session names resolve in.

    Each argument defaults to the environment's: `TMUX`, `MOZYO_BRIDGE_HOME` and `TMUX_PANE`.
    """
    log.load_structlog()  # Now, and not in the middle of the first send.
    async with open_crew(socket=socket, home=home, pane=pane) as crew:
        yield Bridge(crew)
