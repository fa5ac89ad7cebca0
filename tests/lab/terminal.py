"""A command on a terminal of its own, as when a person runs it."""

import os
import pty
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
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
        self._shown += self.read()
        return self._shown.decode(errors="replace")

    def read(self):
        with suppress(OSError):
            return os.read(self._descriptor, 65536)
        return b""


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


@contextmanager
def attached(world, session="work"):
    """A person's tmux client. Its windows keep their sizes, and what it shows is read away."""
    for window in world.tmux("list-windows", "-t", session, "-F", "#{window_id}").split():
        world.tmux("resize-window", "-t", window)
    leaving = threading.Event()
    with terminal(world, "tmux", "attach", "-t", session) as client, ThreadPoolExecutor() as pool:

        def drain():
            while not leaving.wait(0.05):
                client.read()

        pool.submit(drain)
        try:
            wait_until(lambda: world.tmux("list-clients"))
            yield client
        finally:
            leaving.set()
