"""What the reviewers are doing: lines on standard error and, inside tmux, a pane for each.

A pane only copies a named pipe to its screen. So it runs nothing that a model says, and it closes when our
end of the pipe does, however this process ends.
"""

import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.review.answers import Progress

WINDOW = "mozyo-review"
_WIDTH = 200


@asynccontextmanager
async def display(reviewers: Sequence[str]) -> AsyncIterator[Progress]:
    started = time.monotonic()
    pipes: dict[str, int] = {}

    def show(reviewer: str, line: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - started), 60)
        text = one_line(f"{minutes}:{seconds:02} {reviewer}: {line[:_WIDTH]}") + "\n"
        with suppress(OSError):  # A review goes on when no one is reading.
            if reviewer in pipes:
                os.write(pipes[reviewer], text.encode())
        with suppress(OSError):
            print(text, end="", file=sys.stderr, flush=True)

    with ExitStack() as cleanup:
        if os.environ.get("TMUX_PANE"):
            try:
                pipes = await _open_panes(reviewers, cleanup)
                show("mozyo", f"each reviewer has a pane in the window {WINDOW}")
            except MozyoError as error:
                show("mozyo", f"going on without panes: {error}")
        yield show


async def _open_panes(reviewers: Sequence[str], cleanup: ExitStack) -> dict[str, int]:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="mozyo-")))
    paths, pipes = {name: folder / name for name in reviewers}, {}
    for name, path in paths.items():
        os.mkfifo(path)
        pipes[name] = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        cleanup.callback(os.close, pipes[name])
    async with open_crew(summon=False) as crew:
        if not (caller := (await crew.roster()).caller):
            raise MozyoError("TMUX_PANE names no pane")
        await crew.sessions.display(caller, WINDOW, paths)
    return pipes
