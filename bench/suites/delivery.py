"""From the call until the model has the message, on the real agents.

Senders take turns, in a shuffled order, so that the machine's load and the growing conversation
weigh on all alike. hcom adds hooks to the agents that it starts, so it has a pair of its own.
"""

import itertools
import json
import random
import sys
import time

from bench import message, senders
from bench.senders import Pair, SendFailed
from lab import Say, World
from lab.world import PYTHON_BIN

AGENTS = ("claude", "codex")
SENDERS = (
    senders.floor,
    senders.sleep_recipe,
    senders.tmux_cli,
    senders.mozyo_cold,
    senders.mozyo_warm,
    senders.mozyo_mcp,
)
SLOW = (senders.sleep_recipe, senders.tmux_cli, senders.hcom)  # these take part in every fifth round
LIBRARIES = "import gc, os; gc.disable(); import cyclopts, trio, msgspec; os._exit(0)"
TARGETS = (("mozyo cold", "sleep recipe", 0.35), ("mozyo warm", "floor", 1.5), ("mozyo mcp", "floor", 1.6))
FAILURES = (SendFailed, OSError)

# A child's peak memory starts at its parent's, so a process smaller than this one has to be the parent.
PEAK_KIB = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2][2])"


def run(report, quick):
    with World(real=True) as world, World(real=True) as hcom_world:
        pair = Pair(world, World.agent)
        pairs = dict.fromkeys(SENDERS, pair)
        try:
            pairs[senders.hcom] = Pair(hcom_world, senders.start_under_hcom)
        except FAILURES as error:
            report.notes.append(f"hcom: {error}")

        # The first send is not timed. A sender that fails it twice is left out.
        warmed_up = [
            (agent, sender)
            for agent, sender in itertools.product(AGENTS, pairs)
            if any(attempt(report, pairs[sender], agent, sender) for _ in range(2))
        ]
        for round_ in range(5 if quick else 100):
            turns = [(a, s) for a, s in warmed_up if quick or s not in SLOW or round_ % 5 == 0]
            for agent, sender in random.sample(turns, len(turns)):
                for name, seconds in attempt(report, pairs[sender], agent, sender).items():
                    report.time(name, seconds)
            called, _ = pair.call(sys.executable, "-c", LIBRARIES)
            report.time("Python with cyclopts, trio and msgspec loaded", time.monotonic() - called)

        for agent in AGENTS:
            for ours, theirs, target in TARGETS:
                report.ratio(f"{agent}: {ours} / {theirs}", f"{agent}: {ours}", f"{agent}: {theirs}", target)
            if (agent, senders.mozyo_cold) in warmed_up:
                report.figure(f"{agent}: mozyo cold, peak memory in MB", peak_memory(pair, agent), at_most=45)


def attempt(report, pair, agent, sender):
    """One send's timings by series. A failure is noted and has none."""
    name = f"{agent}: {sender.__name__.replace('_', ' ')}"
    try:
        arrival, others = deliver(pair, agent, sender)
    except FAILURES as error:
        report.notes.append(f"{name} failed: {error}")
        pair.panes[agent].keys(*["C-u"] * 20)
        return {}
    return {name: arrival} | {f"{name}, {step}": seconds for step, seconds in others.items()}


def deliver(pair, agent, sender):
    model, pane, number = pair.world.model, pair.panes[agent], message.serial()
    model.prompts.clear()
    model.requests.clear()
    model.on("", Say(f"Got {number}."))

    called, others = sender(pair, agent, number)
    arrived = model.wait_prompt("", timeout=10).at
    # hcom submits a fixed word and has a hook attach the message, so look in the whole request.
    if number not in json.dumps(model.requests):
        raise SendFailed("a prompt arrived without the message")

    pane.wait_text(f"Got {number}.")
    pane.wait(lambda: "esc to interrupt" not in pane.screen())
    pane.wait_still()
    return arrived - called, others


def peak_memory(pair, agent):
    command = (PYTHON_BIN / "mozyo", *message.notify(agent, message.serial()))
    _, output = pair.call(sys.executable, "-S", "-c", PEAK_KIB, *command)
    return int(output.split()[-1]) * 1024 / 1e6
