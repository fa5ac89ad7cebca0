"""What the kernel knows of a pane's terminal."""

import fcntl
import os
import sys
import termios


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
