"""A tmux pane, as the person in front of it sees and uses it."""

import time

import libtmux

from lab import agents
from lab.waiting import TIMEOUT, wait_until


class Pane:
    def __init__(self, world, pane_id):
        self.id = pane_id
        self._tmux = world.tmux
        server = libtmux.Server(socket_path=world.socket, tmux_bin=world.bin / "tmux")
        self._observer = libtmux.Pane(server=server, pane_id=pane_id)

    def __repr__(self):
        return f"Pane({self.id})"

    def screen(self):
        return "\n".join(self._observer.capture_pane())

    def format(self, template):
        return self._tmux("display-message", "-p", "-t", self.id, template)

    def cursor_line(self):
        row = self.format("#{cursor_y}")
        return self._tmux("capture-pane", "-p", "-t", self.id, "-S", row, "-E", row)

    def keys(self, *names):
        self._tmux("send-keys", "-t", self.id, *names)

    def type(self, text):
        """Send `text` as keystrokes. Codex takes an Enter straight after them for a newline: see `submit`."""
        self._write(text)

    def paste(self, text):
        self._write(f"\x1b[200~{text}\x1b[201~")

    def submit(self, text):
        """Give an agent a prompt: paste it and press Enter."""
        self._write(f"\x1b[200~{text}\x1b[201~\r")

    def wait(self, condition, timeout=TIMEOUT, what="the condition"):
        """Like `wait_until`, but a timeout shows the screen."""
        return wait_until(condition, timeout, lambda: f"{self} did not show {what}:\n{self.screen()}")

    def wait_text(self, text, timeout=TIMEOUT):
        """Wait until the screen shows `text`, however it is wrapped."""
        self.wait(lambda: "".join(text.split()) in "".join(self.screen().split()), timeout, repr(text))

    def wait_still(self, seconds=0.2):
        """Wait until the cursor has kept its place for a moment, which is how a finished redraw looks."""
        first_seen = {}

        def is_still():
            cursor = self.format("#{cursor_x} #{cursor_y} #{cursor_flag}")
            return time.monotonic() - first_seen.setdefault(cursor, time.monotonic()) > seconds

        self.wait(is_still, what="a cursor at rest")

    def wait_ready(self, timeout=TIMEOUT):
        """Wait until the real agent that is starting here would take a prompt."""
        self.wait(lambda: agents.is_ready(self), timeout, "a ready agent")

    def _write(self, data):
        # A buffer carries any text, where an argument loses a final `;`. The guard is for old
        # servers, which crash on a paste into a dead pane.
        buffer = f"lab-{self.id[1:]}"
        paste = f"paste-buffer -dr -b {buffer} -t {self.id}"
        guarded = ("if-shell", "-F", "-t", self.id, "#{pane_dead}", f"delete-buffer -b {buffer}", paste)
        self._tmux("load-buffer", "-b", buffer, "-", ";", *guarded, input=data)
