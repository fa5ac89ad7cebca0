"""Turns the signals that ask a process to end into cancellation, so that clean-up runs."""

import signal
from collections.abc import Awaitable

import trio

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


async def until_signal(work: Awaitable[int | None]) -> int | None:
    """The exit code that `work` returns, or the signal's if one cuts it short."""
    code: int | None = None
    with trio.open_signal_receiver(*_ENDING) as signals:

        async def wait_signal() -> None:
            nonlocal code
            code = 128 + await anext(signals)
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(wait_signal)
            code = await work
            nursery.cancel_scope.cancel()
    return code
