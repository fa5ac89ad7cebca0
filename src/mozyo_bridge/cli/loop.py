"""The event loop of a command. One that needs none starts in half the time."""

import gc
from collections.abc import Coroutine
from typing import Any

import trio

from mozyo_bridge.host import signals, tmux


def run(command: Coroutine[Any, Any, int | None]) -> int | None:
    """Run a command. A signal cancels it, so that its clean-up runs."""
    gc.freeze()
    gc.enable()
    try:
        return trio.run(signals.until_signal, command)
    except PermissionError as error:
        # Errors of the command itself come in a group. This is the event loop, denied its own socket.
        command.close()
        raise tmux.failure(str(error)) from None
    except BaseExceptionGroup as group:
        first: BaseException = group
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from first.__cause__
