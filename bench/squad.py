"""A team of practice agents under its supervisor, driven from this process.

A practice agent only records what it is told. Its reports are made here, as from its pane and by the
function behind `mozyo report`, since starting that program a thousand times would outweigh all the rest.
"""

import json
import os
import re
from contextlib import asynccontextmanager
from typing import NamedTuple
from unittest import mock

import trio

from bench.suites.supervisor import sole_supervisor
from lab import World
from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import members, readings, reports


class Order(NamedTuple):
    """A task as one process received it."""

    task: int
    name: str
    pid: int
    at: float


class Squad:
    def __init__(self, world, crew):
        self.world, self.crew, self.root, self.tasks = world, crew, str(world.project), Tasks(crew.store)
        self._read = {member.name: 0 for member in crew.teams.members(self.root)}

    def new_orders(self):
        orders = []
        for name, start in self._read.items():
            with (self.crew.home.state / f"practice-{name}.jsonl").open("rb") as inbox:
                inbox.seek(start)
                lines = inbox.read().split(b"\n")[:-1]
            self._read[name] += sum(len(line) + 1 for line in lines)
            for event in map(json.loads, lines):
                if found := re.match(r"\[mozyo:task:(\d+)\]", event["text"]):
                    orders.append(Order(int(found[1]), name, event["pid"], event["at"]))
        return sorted(orders, key=lambda order: order.at)

    async def complete(self, order):
        self.crew.caller = members.named(self.crew, self.root, order.name).address.pane
        await reports.report(self.crew, "Complete", f"by {order.pid}", task=order.task)

    async def wait_free(self):
        with trio.fail_after(60):
            while not sole_supervisor(self.world) or not all(
                reading.free for reading in await readings.observe(self.crew, self.crew.teams.all()[0])
            ):
                await trio.sleep(0.1)


@asynccontextmanager
async def open_squad(size):
    with World() as world, mock.patch.dict(os.environ, world.env, clear=True):
        file = world.root / "team.toml"
        file.write_text(
            f'layout = "windows"\n[[agent]]\nname = "worker"\nkind = "practice"\ncount = {size}\n'
        )
        done = world.mozyo("team", "up", file, "--no-attach")
        assert done.returncode == 0, done.stderr
        async with open_crew(socket=world.socket, summon=False) as crew:
            squad = Squad(world, crew)
            await squad.wait_free()
            yield squad
