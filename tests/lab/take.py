"""One scene played on one agent in one look."""

import json
import threading
from dataclasses import dataclass, field

from lab import camera
from lab.steps import Say


@dataclass(frozen=True)
class Look:
    """A way in which people run an agent. Its name ends the names of its fixtures."""

    name: str = ""
    size: tuple[int, int] = (80, 24)
    args: tuple[str, ...] = ()
    env: dict = field(default_factory=dict)
    style: str = ""  # tmux's window-style, from which an agent learns the background colour


class Take:
    def __init__(self, world, agent, look):
        self.world, self.agent, self.look = world, agent, look
        self.model = world.model
        world.window("shell", "cat")
        if look.style:
            world.tmux("set-option", "-g", "window-style", look.style)

    def either(self, claude, codex):
        return claude if self.agent == "claude" else codex

    def start(self, *args, env=None, wait=True):
        options = {"size": self.look.size, "env": self.look.env | (env or {}), "wait": wait}
        self.pane = self.world.agent(self.agent, *self.look.args, *args, **options)
        return self.pane

    def configure_claude(self, **settings):
        path = self.world.home / ".claude.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | settings))

    def prompt(self, text, *steps):
        self.model.on(text, *steps)
        self.pane.submit(text)
        self.model.wait_prompt(text)

    def turn(self, text="Say hello"):
        self.prompt(text, Say("Hello there."))
        self.pane.wait_text("Hello there.")
        self.pane.wait(lambda: "esc to interrupt" not in self.pane.screen())

    def hold(self, step_type, text="Take your time"):
        """Start a turn that goes on to a step of this type once the returned event is set."""
        release = threading.Event()
        self.prompt(text, step_type(after=release))
        return release

    def write(self, *pieces):
        for piece in pieces:
            self.pane.paste(piece)
            self.pane.wait_text(piece[-12:])
        return "".join(pieces)

    def clear(self):
        self.pane.keys("C-e", *["C-u"] * 60)
        self.pane.wait(lambda: self.pane.format("#{cursor_x}") == "2", what="an empty composer")

    def shot(self, name, state, text="", cue=""):
        """Save the screen once it shows `cue`. `text` is what the composer holds: None if there is none."""
        self.pane.wait_text(cue)
        self.pane.wait_still()
        frame = camera.frame(self.world, self.pane)
        self.pane.wait_text(cue, timeout=1)  # A view that has closed meanwhile is not saved under its name.
        self.save(name, state, text, frame)

    def save(self, name, state, text, frame):
        camera.save(self.agent, "-".join(filter(None, (name, self.look.name))), state, text, frame)
