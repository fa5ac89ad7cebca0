"""One cold `mozyo broadcast` to 32 practice agents, against one cold send to one of them."""

import json
import time

from bench import message
from bench.practice import Receiver
from lab import World

RECEIVERS = 32


def run(report, quick):
    with World() as world:
        env = world.environment(world.window("sender", "cat"))
        everyone = [Receiver(world, name) for name in ("codex", *(f"agent{n}" for n in range(1, RECEIVERS)))]

        def send(number, arguments, receivers):
            called = time.monotonic()
            done = world.mozyo(*arguments, env=env)
            exited = time.monotonic()
            statuses = [json.loads(line)["status"] for line in done.stdout.splitlines()]
            assert statuses == ["sent"] * len(receivers), done
            arrived = max(receiver.wait_arrival(number) for receiver in receivers)
            return {"last arrival": arrived - called, "exit": exited - called}

        for round_ in range(1 + (5 if quick else 40)):
            first, second = message.serial(), message.serial()
            timings = {
                "one": send(first, message.notify("codex", first), everyone[:1]),
                "broadcast": send(second, ("broadcast", message.text(second), "--json"), everyone),
            }
            for name, steps in timings.items() if round_ else ():  # the first round warms the caches
                for step, seconds in steps.items():
                    report.time(f"{name}, {step}", seconds)

    for step in ("last arrival", "exit"):
        report.ratio(f"broadcast / one, {step}", f"broadcast, {step}", f"one, {step}", at_most=3)
