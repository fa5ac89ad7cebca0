"""Practice agents: receivers that are cheap enough to run by the dozen."""

import json

from lab import wait_until
from mozyo_bridge.demo import practice


class Receiver:
    def __init__(self, world, name):
        self.inbox = world.root / f"{name}.jsonl"
        self.inbox.touch()
        self.pane = world.window(name, *practice.command(world.root, self.inbox), size=(80, 24))
        self.pane.wait_text("practice agent")

    def wait_arrival(self, number):
        """When the message with this serial number was submitted."""

        def arrivals():
            events = map(json.loads, self.inbox.read_text().split("\n")[:-1])
            return [event["at"] for event in events if event["event"] == "prompt" and number in event["text"]]

        return wait_until(arrivals, explain=self.pane.screen)[0]
