"""A simulated person at a tmux client: types, scrolls, resizes, and opens and answers dialogs."""

import contextlib
import json
import os
import re
import signal
import time
from collections import Counter

from lab import Approval, Say, wait_until
from mozyo_bridge.demo import practice

LETTERS = "бвгджзилпфцчшыэюя"
"""No message holds any of these, so each character that arrives has one possible author."""
ASK = "щщщ"
THEIRS = re.compile(f"[{LETTERS}{ASK}]")


class PracticeSeat:
    """A practice agent, as the person meets it and as its inbox tells."""

    question, answer = "Allow this", "n"

    def __init__(self, world, name):
        self.name, self.inbox = name, world.root / f"{name}.jsonl"
        self.inbox.touch()
        self.pane = world.window(name, *practice.command(world.root, self.inbox), size=(100, 30))
        self.pane.wait_text("practice agent")

    def provoke(self, _):
        os.kill(int(self.pane.format("#{pane_pid}")), signal.SIGUSR1)

    def prompts(self):
        return [event["text"] for event in self._events() if event["event"] != "answer"]

    def answers(self):
        return sum(event["event"] == "answer" for event in self._events())

    def _events(self):
        return map(json.loads, self.inbox.read_text().split("\n")[:-1])


class RealSeat:
    """A real agent, as the person meets it and as its model tells."""

    question, answer = "Do you want to proceed|Would you like to run", "\r"

    def __init__(self, world, name):
        self.name, self.world, self.pane = name, world, world.agent(name)
        world.model.on(ASK, lambda asked: Approval(f"touch {asked.agent}-{time.monotonic_ns()}"), Say())

    def provoke(self, person):
        person.write(self, ASK)

    def prompts(self):
        return [prompt.text for prompt in self.world.model.prompts if prompt.agent == self.name]

    def answers(self):
        return len(list(self.world.project.glob(f"{self.name}-*")))


class Person:
    def __init__(self, world, client, seats, chance):
        self.world, self.seats, self.chance = world, seats, chance
        self.typed, self.did, self.puzzles = Counter(), Counter(), []
        self.client = client

    def act_until(self, over, deadline):
        """Each agent gets its turn about as often, however many there are. After `deadline`, only answer."""
        while not over.is_set():
            seat = self.chance.choice(self.seats)
            self.answer(seat)
            if time.monotonic() < deadline:
                self.chance.choice([self.draft, self.draft, self.scroll, self.resize, self.dialog])(seat)
            over.wait(self.chance.uniform(3, 16) / len(self.seats))

    def draft(self, seat):
        self.write(seat, "".join(self.chance.choices(LETTERS, k=self.chance.randint(3, 10))))

    def write(self, seat, text):
        for letter in text:
            self.press(seat, letter)
            self.typed[letter] += 1
            time.sleep(self.chance.uniform(0.06, 0.25))
        try:
            # A dialog may cover the draft meanwhile.
            wait_until(lambda: self._stands_alone(seat.pane) or self.answer(seat), 60)
        except TimeoutError:
            self.puzzles.append(f"{text} never stood alone in {seat.name}:\n{seat.pane.screen()}")
            seat.pane.type("\x1b[F" + "\x15" * 20)
        else:
            self.press(seat, "\r")
            self.did["drafts submitted"] += 1

    def press(self, seat, key):
        self.world.tmux("select-window", "-t", seat.pane.id)
        self.client.type(key)

    def scroll(self, seat):
        self.world.tmux("copy-mode", "-u", "-t", seat.pane.id)
        time.sleep(self.chance.uniform(0.3, 1))
        self.world.tmux("copy-mode", "-q", "-t", seat.pane.id)
        self.did["scrolls"] += 1

    def resize(self, seat):
        size = ("-x", self.chance.randint(60, 160), "-y", self.chance.randint(24, 50))
        self.world.tmux("resize-window", "-t", seat.pane.id, *size)
        self.did["resizes"] += 1

    def dialog(self, seat):
        before = seat.answers()
        seat.provoke(self)
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: self._is_asked(seat) or seat.answers() > before, 15)
        self.answer(seat)

    def answer(self, seat):
        if self._is_asked(seat):
            before = seat.answers()
            time.sleep(self.chance.uniform(0.6, 1.2))
            if self._is_asked(seat):
                self.press(seat, seat.answer)
                try:
                    wait_until(lambda: seat.answers() > before, 15)
                    self.did["dialogs answered by the person"] += 1
                except TimeoutError:
                    self.did["answers with no effect"] += 1

    def _is_asked(self, seat):
        screen = seat.pane.screen()
        return re.search(seat.question, screen) and not re.search("Send or clear|in a moment", screen)

    def _stands_alone(self, pane):
        """Whether the composer has held the person's letters and nothing else for a moment."""
        for _ in range(2):
            time.sleep(0.2)
            if not re.fullmatch(rf"[»❯›]\s{THEIRS.pattern}+\s*", pane.cursor_line()):
                return False
        return True
