"""A team works off a queue while its agents, windows and supervisor are killed at random.

What is killed, and after how many finished tasks, follows from the seed (`MOZYO_SOAK_SEED`). The supervisor
is killed only in the first half, so that one process is left to show whether its memory grows.
"""

import contextlib
import os
import random
import time
from collections import Counter

import psutil
import trio

from bench.squad import open_squad
from bench.suites.supervisor import sole_supervisor
from mozyo_bridge.core.errors import MozyoError

STALLED = 30
FAULTS = ("tasks lost", "tasks held by two", "tasks told twice to one process", "leftover processes")


def run(report, quick):
    seed = int(os.environ.get("MOZYO_SOAK_SEED", 1))
    found = trio.run(soak, *((4, 40, 6) if quick else (16, 1000, 60)), seed)
    for name, value in found.items():
        report.figure(name, value, 0 if name in FAULTS else 60 if name.endswith("MB") else None)


async def soak(agents, tasks, kills, seed):
    async with open_squad(agents) as squad:
        return await Soak(squad, tasks, kills, random.Random(seed)).run()


class Soak:
    def __init__(self, squad, size, kills, chance):
        self.squad, self.size, self.chance = squad, size, chance
        self.found = Counter(dict.fromkeys(FAULTS, 0))
        self.told, self.in_hand, self.done = set(), {}, set()
        ways = [(self.kill_agent, size), (self.kill_window, size), (self.kill_supervisor, size // 2)]
        plan = [
            (chance.randrange(1, int(last * 0.9)), chance.random(), kill)
            for kill, last in ways * (kills // 3)
        ]
        self.plan = sorted(plan, key=lambda step: step[0])

    async def run(self):
        squad, chance, found = self.squad, self.chance, self.found
        with squad.crew.store.transaction():
            for id in range(1, self.size + 1):
                after = [chance.randrange(1, id)] if id > 1 and chance.random() < 0.1 else []
                squad.tasks.add(squad.root, f"task {id}", priority=f"P{chance.randrange(4)}", after=after)
        started = progressed = time.monotonic()
        while len(self.done) < self.size and time.monotonic() < progressed + STALLED:
            self.receive()
            if self.told:
                self.weigh("at the start")
            if await self.work():
                progressed = time.monotonic()
            if len(self.done) >= self.size * 0.55:
                self.weigh("after its last restart")
            squad.crew.summon()  # As any command does.
            await trio.sleep(0.02)
        found["seconds"] = time.monotonic() - started
        self.weigh("at the end")
        self.receive()
        stored = {task.id for task in squad.tasks.list(squad.root, ended=None) if task.status == "done"}
        found["tasks done"] = len(stored & self.done)
        found["tasks lost"] = self.size - found["tasks done"]
        found["leftover processes"] = await self.count_leftovers()
        return found

    def receive(self):
        for order in self.squad.new_orders():
            rival = any(other.task == order.task and is_alive(other.pid) for other in self.in_hand)
            self.found["tasks held by two"] += (rival or order.task in self.done) and is_alive(order.pid)
            self.found["tasks told twice to one process"] += (order.task, order.pid) in self.told
            self.told.add((order.task, order.pid))
            self.in_hand[order] = order.at + self.chance.uniform(0, 0.5)

    async def work(self):
        """Report the tasks whose time is up, unless the process that had them is dead."""
        before = len(self.done)
        for order in [order for order, end in self.in_hand.items() if end < time.monotonic()]:
            del self.in_hand[order]
            if is_alive(order.pid):
                with contextlib.suppress(MozyoError):  # Its window is gone, and it soon will be.
                    await self.squad.complete(order)
                    self.done.add(order.task)
            while self.plan and self.plan[0][0] <= len(self.done) and self.plan[0][2](self.plan[0][1]):
                self.found[f"{self.plan.pop(0)[2].__name__.removeprefix('kill_')}s killed"] += 1
        return len(self.done) > before

    def victim(self, draw):
        """One is always spared: without a window there is no session, and only a person rebuilds that."""
        addresses = [member.address for member in self.squad.crew.teams.members(self.squad.root)]
        living = [address for address in addresses if is_alive(address.pid)]
        return living[int(draw * len(living))] if len(living) > 1 else None

    def kill_agent(self, draw):
        if victim := self.victim(draw):
            psutil.Process(victim.pid).kill()
        return victim

    def kill_window(self, draw):
        if victim := self.victim(draw):
            self.squad.world.run("tmux", "kill-window", "-t", victim.pane)
        return victim

    def kill_supervisor(self, _):
        if supervisor := sole_supervisor(self.squad.world):
            supervisor.kill()
        return supervisor

    def weigh(self, when):
        name = f"supervisor {when}, MB"
        if name not in self.found and (supervisor := sole_supervisor(self.squad.world)):
            self.found[name] = supervisor.memory_info().rss / 1e6

    async def count_leftovers(self):
        world = self.squad.world
        assert world.mozyo("team", "down").returncode == 0
        with trio.move_on_after(10):
            while world.processes():
                await trio.sleep(0.1)
        return len(world.processes())


def is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
