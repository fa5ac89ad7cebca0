"""Other programs: run one and collect what it printed, or start one that outlives us."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import trio


class Result(NamedTuple):
    code: int
    out: str
    err: str


async def run(
    argv: Sequence[str],
    *,
    stdin: str = "",
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
    errors: str = "replace",
) -> Result:
    """`env` is the whole environment. Children never inherit our stdin, which may be a protocol stream."""
    done = await trio.run_process(
        argv,
        stdin=stdin.encode() or subprocess.DEVNULL,
        capture_stdout=True,
        capture_stderr=True,
        check=False,
        env=env,
        cwd=cwd,
    )
    return Result(done.returncode, done.stdout.decode(errors=errors), done.stderr.decode(errors="replace"))


async def foreground() -> dict[str, list[str]]:
    """For each terminal, the command lines of the processes that get its input."""
    found: dict[str, list[str]] = {}
    with suppress(FileNotFoundError):
        listing = await run(["ps", "-Aww", "-o", "tty=", "-o", "stat=", "-o", "args="])
        for line in listing.out.splitlines():
            match line.split(maxsplit=2):
                case [tty, stat, args] if "+" in stat and "Z" not in stat:
                    found.setdefault(f"/dev/{tty}", []).append(args.strip())
    return found


def detach_self(*args: str, errors: Path) -> None:
    """Start this program again, in a session of its own."""
    with errors.open("wb") as stderr:
        subprocess.Popen(
            [sys.executable, "-m", "mozyo_bridge", *args],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            cwd="/",
            start_new_session=True,
        )
