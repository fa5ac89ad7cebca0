"""The supervisor: one per tmux server, it delivers held messages and exits when none is left.

It keeps nothing in memory that matters, so it may be killed at any moment; the next command starts
another.
"""

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.locks import supervisor_lock

TICK = 0.7
"""Short enough that a message goes out within a second of its obstacle ending."""


async def supervise(crew: Crew, socket: str) -> None:
    def unfinished() -> set[str]:
        return {pane for server, pane in crew.outbox.unfinished() if server == socket}

    # Work that arrives as the lock is being given up has summoned no one, so look once more after.
    while unfinished():
        with supervisor_lock(crew.home, socket) as lock:
            if not lock.take():
                return
            attending: set[str] = set()
            async with trio.open_nursery() as nursery:
                while crew.store.exists and (panes := unfinished()) | attending:
                    for pane in panes - attending:
                        attending.add(pane)
                        nursery.start_soon(_attend, crew, socket, pane, attending)
                    await trio.sleep(TICK)
        if not crew.store.exists:
            return


async def _attend(crew: Crew, socket: str, pane: str, attending: set[str]) -> None:
    try:
        await crew.rail.drain(socket, pane)
    except MozyoError:
        await trio.sleep(5)  # A stalled server or a full disk; the messages stay where they are.
    finally:
        attending.discard(pane)
