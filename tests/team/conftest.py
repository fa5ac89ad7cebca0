"""Teams of practice agents."""

import json

import pytest

from lab import Pane, wait_until
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.teams import Teams


class PracticeTeam:
    """The world's team, as its members and the store know it."""

    def __init__(self, world):
        self.world, self.root = world, str(world.project)
        self.home = world.home / ".mozyo_bridge"
        self.store = Store(Home(self.home))
        self.file = world.root / "team.toml"

    def write(self, *agents, head=""):
        """Each agent is a name, or a dict of its keys."""
        text = head + "\n"
        for agent in agents:
            keys = {"kind": "practice"} | ({"name": agent} if isinstance(agent, str) else agent)
            env = keys.pop("env", {})
            pairs = [*keys.items(), *((f"env.{name}", value) for name, value in env.items())]
            text += "[[agent]]\n" + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in pairs)
        self.file.write_text(text)
        return self.file

    def up(self, *agents, head=""):
        done = self.world.mozyo("team", "up", self.write(*agents, head=head), "--no-attach")
        assert done.returncode == 0, done.stderr
        return self

    def members(self):
        return {member.name: member for member in Teams(self.store).members(self.root)}

    def pane(self, name):
        return Pane(self.world, self.members()[name].address.pane)

    def prompts(self, name):
        """All that the member was told, in any of its lives. The first is its briefing."""
        inbox = self.home / "state" / f"practice-{name}.jsonl"
        events = map(json.loads, inbox.read_bytes().split(b"\n")[:-1] if inbox.exists() else [])
        return [event["text"] for event in events if event["event"] == "prompt"]

    def wait_prompt(self, name, text):
        return wait_until(
            lambda: [prompt for prompt in self.prompts(name) if text in prompt],
            explain=lambda: f"{name} was not told {text!r}, only {self.prompts(name)}",
        )[0]


@pytest.fixture
def team(world):
    """`team.up("a", {"name": "b", "count": 2}, head='layout = "tiled"')` starts and briefs them."""
    team = PracticeTeam(world)
    yield team
    team.store.close()
