"""The real actors over a scripted tmux, on a virtual clock. The panes run the practice agent's own logic."""

from contextlib import asynccontextmanager

import pytest
import trio

import values
from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.message import Options
from mozyo_bridge.demo.practice import Practice
from mozyo_bridge.host.paths import Home

CALL = 0.002


class Terminal:
    """A pane. Its agent takes input `lag` seconds after it was written, in order."""

    def __init__(self, number, width=120, height=40, lag=0.01):
        self.id, self.width, self.height, self.lag = f"%{number}", width, height, lag
        self.events, self.written, self.stamp, self._unread = [], [], "", []
        self.agent = Practice(lambda event, text: self.events.append((event, text)))
        self.misreads = {}  # For a key, what the agent takes it for, each time in turn.

    @property
    def prompts(self):
        self.state()
        return [text for event, text in self.events if event == "prompt"]

    @property
    def draft(self):
        self.state()
        return self.agent.before + self.agent.after

    def type(self, data):
        self._unread.append((trio.current_time(), data))

    def state(self):
        while self._unread and self._unread[0][0] + self.lag <= trio.current_time():
            self.agent.feed(self._unread.pop(0)[1])
        rows, x, y = self.agent.render(self.width, self.height)
        place = {
            "id": self.id,
            "window_name": f"agent{self.id[1:]}",
            "width": self.width,
            "height": self.height,
        }
        cursor = {"cursor_x": x, "cursor_y": y, "cursor_visible": not self.agent.dialog}
        return values.pane(command="python", stamp=self.stamp, **place, **cursor), "\n".join(rows)


class ScriptedTmux:
    def __init__(self, terminals):
        self.terminals = {terminal.id: terminal for terminal in terminals}
        self.observations, self.alerts = 0, []

    async def observe(self, ids, *, list_all):
        await trio.sleep(CALL)
        self.observations += 1
        states = {id: terminal.state() for id, terminal in self.terminals.items() if list_all or id in ids}
        return [pane for pane, _ in states.values()], {id: states.get(id, ("", ""))[1] for id in ids}

    async def write(self, pane, data, *, stamp=None, exact=True):
        await trio.sleep(CALL)
        terminal = self.terminals[pane.id]
        if terminal.state()[0] != pane:
            return False
        terminal.written.append(data)
        terminal.stamp = stamp or terminal.stamp
        terminal.type(terminal.misreads[data].pop(0) if terminal.misreads.get(data) else data)
        return True

    async def stamp(self, pane, stamp):
        self.terminals[pane.id].stamp = stamp

    async def alert(self, text):
        self.alerts.append(text)


class Rig:
    Terminal = Terminal

    def __init__(self, folder):
        self._folder, self._count = folder, 0

    @asynccontextmanager
    async def crew(self, *terminals):
        self._count += 1
        crew = Crew(ScriptedTmux(terminals), Home(self._folder / str(self._count)), None)
        crew.summon = lambda: None  # The tests take the supervisor's turns themselves.
        async with crew.running():
            yield crew

    def set_input(self, keys):
        """Lay `keys` over the `[input]` table of the practice agent's profile."""
        profile = self._folder / "mozyo-bridge/agents/practice.toml"
        profile.parent.mkdir(parents=True, exist_ok=True)
        profile.write_text(f"[input]\n{keys}\n")

    @staticmethod
    async def send(crew, terminal, text="hello", **options):
        return await sending.send(crew, terminal.id, text, Options(**options))


@pytest.fixture
def rig(tmp_path, monkeypatch):
    async def foreground():
        return {values.pane().tty: ["python mozyo_bridge/demo/practice.py"]}

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("mozyo_bridge.host.programs.foreground", foreground)
    return Rig(tmp_path)
