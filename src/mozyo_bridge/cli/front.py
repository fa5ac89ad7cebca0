"""How commands print, warn and ask."""

import json
import signal
import sys
from collections.abc import Iterable
from pathlib import Path

import msgspec

from mozyo_bridge.core.text import one_line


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
