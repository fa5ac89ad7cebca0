"""A process that sends a plan's messages and journals each outcome. Restarted, it repeats its last call."""

import json
import sys
from pathlib import Path

import trio

from mozyo_bridge.api import connect


async def send_all(plan, journal):
    done = journal.read_text().count("\n")
    async with connect() as bridge:
        for receiver, key, text in json.loads(plan.read_text())[done:]:
            outcome = await bridge.send(receiver, text, key=key)
            with journal.open("a") as file:
                file.write(json.dumps([key, outcome.id]) + "\n")
            if plan.with_name("stop").exists():
                return


trio.run(send_all, *map(Path, sys.argv[1:]))
