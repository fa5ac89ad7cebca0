"""A process that keeps the Python API open and sends for each `[receiver, text]` line that it reads."""

import json
import os
import sys
import time
from pathlib import Path

import trio

from mozyo_bridge.api import connect


async def serve(socket, pane):
    async with connect(socket=Path(socket), home=Path.home() / ".mozyo_bridge", pane=pane) as bridge:
        while line := await trio.to_thread.run_sync(sys.stdin.readline):
            receiver, text = json.loads(line)
            called = time.monotonic()
            outcome = await bridge.send(receiver, text)
            reply = {"called": called, "status": outcome.status, "timings_ms": outcome.timings_ms}
            print(json.dumps(reply), flush=True)


trio.run(serve, sys.argv[1], os.environ["TMUX_PANE"])
