"""How soon the supervisor notices a crash, and what watching 32 idle agents costs it."""

import os
import random
import signal
import time

import psutil

from bench.suites.supervisor import cpu_percent, sole_supervisor
from lab import World, wait_until
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.teams import Teams

AGENTS = 32
NOTICED, BACK = "from a crash until it is noticed", "from a crash until the agent runs again"


def run(report, quick):
    with World() as world:
        file = world.root / "team.toml"
        file.write_text(f'[[agent]]\nname = "worker"\nkind = "practice"\ncount = {AGENTS}\n')
        done = world.mozyo("team", "up", file, "--no-attach", timeout=180)
        assert done.returncode == 0, done.stderr
        store = Store(Home(world.home / ".mozyo_bridge"))
        supervisor = wait_until(lambda: sole_supervisor(world))
        wait_until(lambda: cpu_percent(1, supervisor)[0] < 10)
        server = psutil.Process(int(world.tmux("display-message", "-p", "#{pid}")))
        ours, tmux = cpu_percent(10 if quick else 60, supervisor, server)
        report.figure("supervisor and its children, % of a core", ours, at_most=2)
        report.figure("tmux server meanwhile, % of a core", tmux)
        for member in Teams(store).members(str(world.project))[: 5 if quick else 20]:
            crash(report, Teams(store), member)
        report.figure("slowest notice of a crash, in seconds", max(report.series[NOTICED]) / 1000, at_most=1)
        report.figure("supervisor's memory afterwards, MB", supervisor.memory_info().rss / 1e6, at_most=60)
        store.close()


def crash(report, teams, member):
    def stored():
        return next(each for each in teams.members(member.team) if each.name == member.name)

    time.sleep(random.random())  # a crash comes at any point between two of the supervisor's looks
    killed = time.monotonic()
    os.kill(member.address.pid, signal.SIGKILL)
    wait_until(lambda: stored().attempted != member.attempted)
    report.time(NOTICED, time.monotonic() - killed)
    wait_until(lambda: stored().address != member.address)
    report.time(BACK, time.monotonic() - killed)
