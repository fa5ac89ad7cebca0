"""Many senders at once, while a person gets in the way and senders and the supervisor are killed.

The plan, the person and the kills follow from `MOZYO_STRESS_SEED`. `MOZYO_STRESS_AGENTS` is `practice` or
`real` to run only that half, and `MOZYO_STRESS_SECONDS` stops its senders and the person early.
"""

import json
import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

from bench import tally
from bench.person import Person, PracticeSeat, RealSeat
from bench.suites.supervisor import sole_supervisor
from lab import World
from lab.terminal import attached
from mozyo_bridge.host.log import Log
from mozyo_bridge.host.outbox import Outbox
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store

STALLED = 40


def run(report, quick):
    seed = int(os.environ.get("MOZYO_STRESS_SEED", 1))
    seconds = float(os.environ.get("MOZYO_STRESS_SECONDS", "inf"))
    halves = {
        "practice": (
            PracticeSeat,
            [f"agent{n}" for n in range(4 if quick else 16)],
            200 if quick else 10_000,
        ),
        "real": (RealSeat, ["claude", "codex"], 40 if quick else 1000),
    }
    for half in os.environ.get("MOZYO_STRESS_AGENTS", "practice real").split():
        seat, names, size = halves[half]
        with World(real=half == "real") as world:
            seats, sender = [seat(world, name) for name in names], world.window("sender", "cat")
            with attached(world) as client, closing(Stress(world, client, seats, sender, seed)) as stress:
                stress.run(4 if quick else 16, size, seconds)
                stress.count(report, half)


class Sender:
    def __init__(self, world, env, number, plan):
        self.env, self.folder = env, world.project
        self.plan, self.journal = (world.root / f"{name}-{number}" for name in ("plan", "journal"))
        self.plan.write_text(json.dumps(plan))
        self.journal.touch()
        self.start()

    def start(self):
        argv = [sys.executable, "-P", Path(__file__).parents[1] / "keyed.py", self.plan, self.journal]
        self.process = subprocess.Popen(argv, cwd=self.folder, env=self.env)

    def restart(self):
        self.process.kill()
        self.process.wait()
        self.start()

    def told(self):
        """The key and the message id of each call that has returned."""
        return [json.loads(line) for line in self.journal.read_text().split("\n")[:-1]]


class Stress:
    def __init__(self, world, client, seats, sender, seed):
        self.world, self.seats, self.chance = world, seats, random.Random(seed)
        self.home = Home(world.home / ".mozyo_bridge")
        self.store = Store(self.home)
        self.outbox = Outbox(self.store)
        self.person = Person(world, client, seats, random.Random(f"person {seed}"))
        self.env = world.environment(sender)
        self.texts, self.did = {}, Counter()

    def close(self):
        self.store.close()

    def run(self, senders, size, seconds):
        started, over = time.monotonic(), threading.Event()
        plans = [[] for _ in range(senders)]
        for number, seat in enumerate(self.chance.sample(self.seats * (size // len(self.seats)), size)):
            key = f"{number % senders}.{number}"
            self.texts[key] = tally.text(key, self.chance)
            plans[number % senders].append((seat.name, key, self.texts[key]))
        self.senders = [Sender(self.world, self.env, *numbered) for numbered in enumerate(plans)]
        with ThreadPoolExecutor() as pool:
            acting = pool.submit(self.person.act_until, over, started + seconds)
            try:
                self.kill_until_done(started + seconds)
            finally:
                over.set()
            acting.result()
        self.did["seconds"] = time.monotonic() - started
        self.wait_quiet()

    def kill_until_done(self, deadline):
        arrived, progressed = 0, time.monotonic()
        while time.monotonic() < progressed + STALLED:
            time.sleep(self.chance.uniform(0.5, 2.5))
            if time.monotonic() > deadline:
                (self.world.root / "stop").touch()
            running = [sender for sender in self.senders if sender.process.poll() is None]
            if not running and not self.outbox.waiting():
                return
            if running and self.chance.random() < 0.7:
                self.chance.choice(running).restart()
                self.did["senders killed"] += 1
            elif self.chance.random() < 0.5 and (supervisor := sole_supervisor(self.world)):
                with suppress(psutil.NoSuchProcess):
                    supervisor.kill()
                    self.did["supervisors killed"] += 1
            if not running:
                self.world.mozyo("outbox", env=self.env)  # Any command replaces a dead supervisor.
            if (now := self.arrived()) > arrived:
                arrived, progressed = now, time.monotonic()

    def arrived(self):
        return sum(len(tally.keys(prompt)) for seat in self.seats for prompt in seat.prompts())

    def wait_quiet(self):
        """An agent may still be working through its own queue, or start on it once a dialog is answered."""
        before = None
        while before != (before := [(len(seat.prompts()), seat.answers()) for seat in self.seats]):
            time.sleep(10)
            for seat in self.seats:
                self.person.answer(seat)

    def count(self, report, half):
        def figure(name, value, at_most=None):
            report.figure(f"{half}: {name}", value, at_most)

        entries = {key: self.outbox.get(id) for sender in self.senders for key, id in sender.told()}
        # A message that is refused at once is never stored.
        statuses = {key: entry.outcome.status if entry else "blocked" for key, entry in entries.items()}
        ends, person = Counter(statuses.values()), self.person
        sizes = {"messages": len(statuses), **ends, "characters typed": person.typed.total()}
        for name, value in (sizes | self.did | person.did).items():
            figure(name, value)
        found = tally.faults(self.texts, statuses, [seat.prompts() for seat in self.seats], person.typed)
        found["drafts that never stood alone"] = person.puzzles
        found["senders that failed"] = [s.plan.name for s in self.senders if s.process.poll() != 0]
        for name, cases in found.items():
            figure(name, len(cases), 0)
            report.notes += [f"{half}: {name}: {case!r}" for case in cases[:5]]
        if found["never ended"] or found["lost while reported sent"]:
            report.notes += [f"{half}: {seat.name} ended as:\n{seat.pane.screen()}" for seat in self.seats]
        answers = sum(seat.answers() for seat in self.seats)
        figure("dialogs answered by us", answers - person.did["dialogs answered by the person"], 0)
        figure("uncertain, %", 100 * ends["uncertain"] / len(statuses), 0.1)
        report.notes += [f"{half}: {story}" for story in self.failures()[:5]]

    def failures(self):
        return [
            f"{event.status} at {event.receiver}, {event.reason}: {(event.screen or '')[-900:]!r}"
            for event in Log(self.home).events()
            if event.status in ("uncertain", "blocked")
        ]
