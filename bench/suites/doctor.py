"""`mozyo doctor` with both real agents running and no tracker, against one cold send, each until it exits."""

import time

from bench import message
from lab import World


def run(report, quick):
    with World(real=True) as world:
        world.mozyo("setup")
        world.mozyo("scaffold", "rules", "redmine")
        sender, _ = world.agent("claude"), world.agent("codex")
        env = world.environment(sender)
        for _ in range(5 if quick else 20):
            for name, command in (
                ("doctor", ["doctor"]),
                ("cold send", message.notify("codex", message.serial())),
            ):
                called = time.monotonic()
                world.mozyo(*command, env=env).check_returncode()
                report.time(name, time.monotonic() - called)
        report.ratio("doctor / cold send", "doctor", "cold send", at_most=2)
