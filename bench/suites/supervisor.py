"""What it costs to hold a message behind a draft, and how soon it goes out afterwards."""

import contextlib
import json
import random
import time

import psutil

from bench import message
from bench.practice import Receiver
from lab import World, wait_until

RELEASE = "from the draft's end to delivery"


def run(report, quick):
    for round_ in range(3 if quick else 20):
        with World() as world:
            receiver, number = Receiver(world, "codex"), message.serial()
            supervisor = hold(world, receiver, number)
            if round_ == 0:
                server = psutil.Process(int(receiver.pane.format("#{pid}")))
                ours, tmux = cpu_percent(5 if quick else 20, supervisor, server)
                report.figure("supervisor and its children, % of a core", ours, at_most=1)
                report.figure("tmux server meanwhile, % of a core", tmux)
            time.sleep(random.random())  # a draft ends at any point between two of the supervisor's looks
            ended = time.monotonic()
            receiver.pane.keys("C-u")
            report.time(RELEASE, receiver.wait_arrival(number) - ended)
    report.figure("slowest delivery after a draft, in seconds", max(report.series[RELEASE]) / 1000, at_most=1)


def hold(world, receiver, number):
    """Send into a draft. Return the supervisor once it has finished starting."""
    receiver.pane.type("half a thought")
    receiver.pane.wait_text("half a thought")
    done = world.mozyo(*message.notify("codex", number), sender=world.window("sender", "cat"))
    assert json.loads(done.stdout)["status"] == "deferred", done
    supervisor = wait_until(lambda: sole_supervisor(world))
    wait_until(lambda: cpu_percent(0.3, supervisor)[0] < 10)
    return supervisor


def sole_supervisor(world):
    """Several may start at once; all but one soon leave."""
    with contextlib.suppress(psutil.NoSuchProcess, ValueError):
        [supervisor] = [process for process in world.processes() if "supervise" in process.cmdline()]
        return supervisor
    return None


def cpu_percent(seconds, *processes):
    """The share of a core that each process and its finished children use in the next `seconds`."""
    before = [sum(process.cpu_times()[:4]) for process in processes]
    time.sleep(seconds)
    return [
        100 * (sum(p.cpu_times()[:4]) - used) / seconds for p, used in zip(processes, before, strict=True)
    ]
