"""The practice agent: a composer like the real agents', with no model behind it.

It answers each prompt with an acknowledgement and appends it to an inbox file. A prompt that ends
in `/ask`, or SIGUSR1, opens a permission dialog; `/work` keeps it busy for a second. It folds big
pastes and scrolls as the real agents do. It is run as a script, and imports only the standard library
so that dozens can start at once.
"""

import codecs
import json
import os
import re
import select
import signal
import sys
import time
import tty
import unicodedata
from collections.abc import Callable
from pathlib import Path

_INPUT = re.compile(
    r"\x1b\[200~(.*?)\x1b\[201~|\x1b\[(?!200~)[\d;]*[A-Z~a-z]|[^\x1b]|\x1b(?=[^\[])", re.DOTALL
)


def command(folder: Path, inbox: Path) -> list[str]:
    return [sys.executable, "-I", "-S", __file__, str(folder), str(inbox)]


class Practice:
    """The agent without its terminal: bytes go in, a screen comes out."""

    def __init__(self, record: Callable[[str, str], None]) -> None:
        self.record = record
        self.before = self.after = ""  # The draft, on either side of the caret.
        self.dialog = self.shell = self.busy = False
        self.transcript = ["mozyo practice agent (no model)"]
        self._unread = ""
        self._scroll = 0

    def feed(self, data: str) -> None:
        self._unread += data
        while found := _INPUT.match(self._unread):
            self._unread = self._unread[found.end() :]
            if (paste := found[1]) is None:
                self._press(found[0])
            elif not self.dialog:
                self.before += paste if len(paste) <= 800 and paste.count("\n") < 3 else "[Pasted text]"

    def _press(self, key: str) -> None:
        if self.dialog:
            if key in ("\r", "y", "n", "1", "2"):
                self.dialog = False
                self.record("answer", key)
        elif key in ("\r", "\t"):
            self._submit()
        elif key == "!" and not self.before + self.after:
            self.shell = True
        elif key == "\x7f":
            self.shell, self.before = self.shell and bool(self.before), self.before[:-1]
        elif key == "\x15":
            self.before = re.sub(r"[^\n]+\Z|\n\Z", "", self.before)
        elif key == "\x1b[3~":
            self.after = self.after[1:]
        elif key == "\x1b[D":
            self.before, self.after = self.before[:-1], self.before[-1:] + self.after
        elif key in ("\x1b[C", "\x1b[F"):
            step = 1 if key == "\x1b[C" else len(self.after.partition("\n")[0])
            self.before, self.after = self.before + self.after[:step], self.after[step:]
        elif key.isprintable():
            self.before += key

    def _submit(self) -> None:
        text, self.before, self.after = self.before + self.after, "", ""
        if text:
            self.record("shell" if self.shell else "prompt", text)
            self.transcript = [*self.transcript[-50:], f"> {text[-400:]}", "* noted"]
            self.dialog, self.busy, self.shell = text.endswith("/ask"), text.endswith("/work"), False

    def render(self, width: int, height: int) -> tuple[list[str], int, int]:
        """The rows, and the cursor's column and row."""
        above = [row for entry in self.transcript for row in _wrap(entry, width - 1)]
        if self.dialog:
            return [*above, "", "Allow this? (y/n)"][-height:], 0, 0
        rows, lead = _wrap(self.before + self.after, width - 4), _wrap(self.before, width - 4)
        room = max(height // 2 - 5, 3)
        first = self._scroll = max(min(self._scroll, len(lead) - 1, len(rows) - room), len(lead) - room, 0)
        box = ["  " + row for row in rows[first : first + room]]
        box[0] = ("$ " if self.shell else "» ") + (
            box[0][2:] if rows != [""] else "\x1b[2mSay something\x1b[0m"
        )
        footer = "  practice agent" + (" · working" if self.busy else "")
        screen = [*above, ("═ ↑ " if len(rows) > room else "").ljust(width, "═"), *box, "═" * width, footer][
            -height:
        ]
        return screen, 2 + sum(map(_cells, lead[-1])), len(screen) - 2 - len(box) + len(lead) - 1 - first


def _cells(char: str) -> int:
    return (
        0 if unicodedata.category(char) in ("Mn", "Cf") else 1 + (unicodedata.east_asian_width(char) in "WF")
    )


def _wrap(text: str, width: int) -> list[str]:
    rows, used = [""], 0
    for char in text.replace("\t", " "):
        if char == "\n" or used + _cells(char) > width:
            rows.append("")
            used = 0
        if char != "\n":
            rows[-1] += char
            used += _cells(char)
    return rows


def main(folder: str, inbox: str) -> None:
    def record(event: str, text: str) -> None:
        with Path(inbox).open("a", encoding="utf-8") as file:
            print(
                json.dumps({"event": event, "text": text, "at": time.monotonic(), "pid": os.getpid()}),
                file=file,
            )

    os.chdir(folder)
    agent, decode = Practice(record), codecs.getincrementaldecoder("utf-8")("replace").decode
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGUSR1, lambda *_: setattr(agent, "dialog", True))
    signal.signal(signal.SIGWINCH, lambda *_: None)
    tty.setraw(0)
    while True:
        rows, x, y = agent.render(*os.get_terminal_size())
        cursor = f"\x1b[{y + 1};{x + 1}H\x1b[?25{'l' if agent.dialog else 'h'}"
        drawn = "".join(f"\x1b[{n};1H\x1b[2K{row}" for n, row in enumerate(rows, 1))
        os.write(1, f"\x1b[?2004h{drawn}\x1b[J{cursor}".encode())
        ready, _, _ = select.select([0, woken], [], [], 1 if agent.busy else None)
        agent.busy = agent.busy and bool(ready)
        if woken in ready:
            os.read(woken, 64)
        if 0 in ready:
            if not (data := os.read(0, 65536)):
                return
            agent.feed(decode(data))


if __name__ == "__main__":
    main(*sys.argv[1:])
