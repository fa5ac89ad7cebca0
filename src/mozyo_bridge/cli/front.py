"""What all commands share: the event loop, signals, and ways to print."""

import gc
import json
import signal
import sys
from collections.abc import Coroutine, Iterable
from pathlib import Path
from typing import Any

import msgspec
import trio

from mozyo_bridge.core.text import one_line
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


def print_json(value: object, *, pretty: bool = False) -> None:
    text = json.dumps(
        msgspec.to_builtins(value), sort_keys=True, ensure_ascii=False, indent=2 if pretty else None
    )
    print(text, flush=True)


def print_row(*cells: object) -> None:
    print("\t".join("-" if cell in (None, "") else one_line(str(cell)) for cell in cells), flush=True)


def print_table(header: str, rows: Iterable[Iterable[object]]) -> None:
    print_row(*header.split())
    for row in rows:
        print_row(*row)


def warn(text: str) -> None:
    print(f"warning: {text}", file=sys.stderr)


def ask_trust(path: Path) -> bool:
    if sys.stdin.isatty() and sys.stderr.isatty():
        print(f"{path} can run programs. Trust it as it is now? [y/N] ", end="", file=sys.stderr, flush=True)
        # The event loop is not running while we wait, so Ctrl-C must act at once.
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            if sys.stdin.readline().strip().lower() in ("y", "yes"):
                return True
        finally:
            signal.signal(signal.SIGINT, handler)
    warn(f"skipped {path}, which is not trusted; read it, then run `mozyo trust`")
    return False
