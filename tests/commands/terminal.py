"""A command on a terminal of its own, as when a person runs it."""

import os
import pty
import subprocess
import sys
from contextlib import contextmanager, suppress

from lab import wait_until

_LOGIN = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor, self.process, self._shown = descriptor, process, b""

    def type(self, text):
        os.write(self._descriptor, text.encode())

    def wait_text(self, text):
        wait_until(lambda: text in self.shown(), explain=self.shown)

    def shown(self):
        with suppress(OSError):
            self._shown += os.read(self._descriptor, 65536)
        return self._shown.decode(errors="replace")


@contextmanager
def terminal(world, *argv):
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    argv = [sys.executable, "-ISc", _LOGIN, *argv]
    with subprocess.Popen(argv, stdin=theirs, cwd=world.project, env=world.env) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)
