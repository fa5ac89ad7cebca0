"""How soon a ready task reaches a free agent, and whether finished tasks slow anything down."""

import random
import time
from contextlib import closing

import trio

from bench.report import percentile
from bench.squad import open_squad
from lab import World
from mozyo_bridge.core.task import TaskStatus
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.tasks import Tasks

FEW, MANY = 100, 100_000


def run(report, quick):
    trio.run(time_dispatch, report, 5 if quick else 40)
    time_list(report, 3 if quick else 20)
    for what in ("from stored to submitted", "mozyo task list"):
        report.ratio(f"{what}, {MANY} over {FEW}", f"{what}, {MANY} finished", f"{what}, {FEW} finished", 1.2)
    slowest = max(
        percentile(report.series[f"from stored to submitted, {n} finished"], 95) for n in (FEW, MANY)
    )
    report.figure("from stored to submitted, p95 in ms", slowest, at_most=250)


async def time_dispatch(report, rounds):
    for finished in (FEW, MANY):
        async with open_squad(4) as squad:
            fill(squad.world, finished)
            for _ in range(rounds):
                await trio.sleep(0.2 + random.random() / 10)  # A task comes at any point between two polls.
                stored = time.monotonic()
                squad.tasks.add(squad.root, "new work")
                with trio.fail_after(20):
                    while not (orders := squad.new_orders()):
                        await trio.sleep(0.02)
                report.time(f"from stored to submitted, {finished} finished", orders[0].at - stored)
                await squad.complete(orders[0])


def time_list(report, rounds):
    """In turns, so that both feel the same load."""
    with World() as few, World() as many:
        worlds = {FEW: few, MANY: many}
        for finished, world in worlds.items():
            fill(world, finished)
        for finished, world in [*worlds.items()] * rounds:
            started = time.monotonic()
            assert "old work" in world.mozyo("task", "list").stdout
            report.time(f"mozyo task list, {finished} finished", time.monotonic() - started)


def fill(world, finished):
    with closing(Store(Home(world.home / ".mozyo_bridge"))) as store, store.transaction():
        tasks = Tasks(store)
        for _ in range(finished):
            tasks.finish(tasks.add(str(world.project), "old work").id, TaskStatus.DONE, "done")
