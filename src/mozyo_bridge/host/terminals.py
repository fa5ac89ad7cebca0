"""A pane's terminal and its program, where tmux does not reach."""

import fcntl
import os
import signal
import sys
import termios
from contextlib import suppress


def unread(tty: str) -> int:
    """How many bytes of input its program has yet to read. None of them is taken."""
    try:
        terminal = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return int.from_bytes(fcntl.ioctl(terminal, termios.FIONREAD, bytes(4)), sys.byteorder)
        finally:
            os.close(terminal)
    except OSError:  # The pane has just closed.
        return 0


def kill(pid: int) -> None:
    """End a pane's program and its process group. tmux only hangs up, which a hung program may outlive."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
