"""A throwaway machine for each test, and practice agents to put in it."""

import itertools
import json

import pytest

from lab import Pane, World
from mozyo_bridge.demo.practice import command


class PracticePane(Pane):
    """A practice agent's pane. Its inbox is the truth about what it received."""

    def __init__(self, world, pane_id, inbox):
        super().__init__(world, pane_id)
        self.inbox = inbox

    def events(self):
        """Dicts of `event` (prompt, shell or answer), `text` and `at`, oldest first."""
        written = self.inbox.read_bytes() if self.inbox.exists() else b""
        return [json.loads(line) for line in written.split(b"\n")[:-1]]

    def prompts(self):
        return [event["text"] for event in self.events() if event["event"] == "prompt"]


@pytest.fixture
def world():
    with World() as world:
        yield world


@pytest.fixture
def practice(world):
    """`practice(name, size=..., session=...)` opens a window with a practice agent that is ready."""
    numbers = itertools.count()

    def start(name, **window):
        inbox = world.root / f"inbox-{next(numbers)}.jsonl"
        pane = PracticePane(world, world.window(name, *command(world.project, inbox), **window).id, inbox)
        pane.wait_text("Say something")
        return pane

    return start
