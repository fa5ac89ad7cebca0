"""The supervisor: one per tmux server, it delivers held messages, posts their records and exits.

It keeps nothing in memory that matters, so it may be killed at any moment; the next command starts
another.
"""

from collections.abc import Awaitable, Callable
from functools import partial

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.handoff import receipts
from mozyo_bridge.host.locks import supervisor_lock
from mozyo_bridge.host.outbox import Entry

TICK = 0.7
"""Short enough that a message goes out within a second of its obstacle ending."""

Job = Callable[[], Awaitable[None]]


async def supervise(crew: Crew, socket: str, duties: Callable[[], dict[str, Job]]) -> None:
    """`duties` gives, by name, the jobs that other features have for it just now."""
    foreign: set[str] = set()  # Records for a tracker that this process has no settings for.

    async def post(entry: Entry) -> None:
        if not await receipts.post(crew, entry):
            foreign.add(entry.message.id)

    def unfinished() -> dict[str, Job]:
        jobs: dict[str, Job] = {
            pane: partial(crew.rail.drain, socket, pane)
            for server, pane in crew.outbox.unfinished()
            if server == socket
        }
        for entry in crew.outbox.unrecorded():
            if (to := entry.message.to) and to.socket == socket and entry.message.id not in foreign:
                jobs[entry.message.id] = partial(post, entry)
        return jobs | duties()

    # Work that arrives as the lock is being given up has summoned no one, so look once more after.
    while unfinished():
        with supervisor_lock(crew.home, socket) as lock:
            if not lock.take():
                return
            attending: set[str] = set()
            async with trio.open_nursery() as nursery:
                while crew.store.exists and ((jobs := unfinished()) or attending):
                    for name in jobs.keys() - attending:
                        attending.add(name)
                        nursery.start_soon(_attend, jobs[name], name, attending)
                    await trio.sleep(TICK)
        if not crew.store.exists:
            return


async def _attend(job: Job, name: str, attending: set[str]) -> None:
    try:
        await job()
    except (MozyoError, OSError):
        await trio.sleep(5)  # A stalled server or a full disk; the messages stay where they are.
    finally:
        attending.discard(name)
