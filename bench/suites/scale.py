"""Every command, MCP tool and API call at three sizes, the last of them ten times a large project.

A row has the median time at each size, the largest's over the small's, and the median CPU time of the
caller and its children at both ends. tmux, the agents and the supervisor count only towards the former.
A quick run takes one sample, and stops at the second size.
"""

import inspect
import json
import re
import resource
import statistics
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import trio

from bench import calls
from bench.report import percentile
from bench.suites.supervisor import cpu_percent, sole_supervisor
from bench.workplace import PATIENCE, Size, job_id, open_workplace
from lab import wait_until
from mozyo_bridge import api
from mozyo_bridge.cli.app import _COMMANDS, _START
from mozyo_bridge.core.team import Member
from mozyo_bridge.team import signals

SIZES = {
    # panes, members, notes, tasks, events, held, diff lines, characters, transcripts
    "small": Size(4, 3, 10, 5, 10, 1, 50, 100, 10),
    "usual-large": Size(16, 6, 1_000, 500, 2_500, 20, 3_000, 3_000, 1_000),
    "ten times": Size(160, 60, 10_000, 5_000, 25_000, 200, 30_000, 30_000, 10_000),
}
ENOUGH = 0.8
"""A call is not repeated once it has taken this many seconds, with its preparation."""


def run(report, quick):
    rows = defaultdict(dict)
    chosen = dict(list(SIZES.items())[:2]) if quick else SIZES
    for label, size in chosen.items():
        with open_workplace(size) as place:
            check_complete(place)
            if size == max(chosen.values()):
                time_status_line(report, place)
                watch_supervisor(report, place, 3 if quick else 10)
            for door, table in TABLES:
                for call in table:
                    rows[f"{door.__name__} {call.name}"][label] = sample(place, door, call, 1 if quick else 3)
    print(_row("ms", *chosen, "ratio", "CPU small", "CPU largest"))
    for name, sizes in rows.items():
        wall, cpu = zip(*sizes.values(), strict=True)
        print(
            _row(
                name,
                *(f"{ms:.0f}" for ms in wall),
                f"{wall[-1] / wall[0]:.1f}",
                f"{cpu[0]:.0f}",
                f"{cpu[-1]:.0f}",
            )
        )


def check_complete(place):
    commands = [_START, *(name for group in _COMMANDS.values() for name in group)]
    functions = [name for name in api.__all__ if inspect.isfunction(getattr(api, name))]
    functions += [name for name in vars(api.Bridge) if not name.startswith("_")]
    offered = {mozyo: commands, tool: place.client.tools(), python: functions}
    existing = {f"{door.__name__} {name}" for door, names in offered.items() for name in names}
    timed = {f"{door.__name__} {_subject(call)}" for door, table in TABLES for call in table}
    if missing := existing - timed:
        raise SystemExit(f"not timed: {', '.join(sorted(missing))}; add each to bench/calls.py")


def sample(place, door, call, rounds):
    """The median wall and CPU time, in ms."""
    samples, deadline = [], time.monotonic() + ENOUGH

    @contextmanager
    def timed(cpu):
        used, started = cpu(), time.monotonic()
        yield
        samples.append((time.monotonic() - started, cpu() - used))

    while not samples or (len(samples) < rounds and time.monotonic() < deadline):
        if call.before:
            getattr(place, call.before)()
        output = door(place, call, timed)
        assert re.search(call.shows, output), f"{call.name} does not show {call.shows!r}: {output[:2000]}"
    return [1000 * statistics.median(series) for series in zip(*samples, strict=True)]


def mozyo(place, call, timed):
    words = [*_subject(call).split(), *(_filled(place, word) for word in call.arguments.split())]
    sender = place.pane(call.sender) if call.sender else place.person
    env = place.world.environment(sender)  # Asks tmux, so it is not left to the timed call.
    with timed(partial(_used, resource.RUSAGE_CHILDREN)):
        done = place.world.mozyo(*words, env=env, timeout=PATIENCE)
    assert done.returncode in call.exits and "Traceback" not in done.stderr, (call.name, done.stderr)
    return done.stdout


def tool(place, call, timed):
    arguments = {name: _filled(place, value) for name, value in call.arguments.items()}
    server = psutil.Process(place.client.process.pid)
    with timed(lambda: sum(server.cpu_times()[:4])):
        reply = place.client.call(_subject(call), **arguments)
    if call.shows == calls.JOB:
        place.wait_job(job_id(reply))
    return reply


def python(place, call, timed):
    arguments = {name: _filled(place, value) for name, value in call.arguments.items()}
    connect = partial(api.connect, socket=place.world.socket, pane=place.person.id)
    cpu = partial(_used, resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)

    async def make():
        if call.name == "connect":
            with timed(cpu):
                async with connect() as bridge:
                    return bridge
        async with connect() as bridge:
            with timed(cpu):
                result = await getattr(bridge, _subject(call))(**arguments)
        outcomes = result if isinstance(result, list) else [result]
        assert {outcome.status for outcome in outcomes} <= {"sent", "deferred"}, outcomes
        return outcomes

    return repr(trio.run(make))


TABLES = [(mozyo, calls.COMMANDS), (tool, calls.TOOLS), (python, calls.API), (mozyo, calls.RESTARTS)]


def time_status_line(report, place):
    """Claude Code runs it in a shell after each message."""
    member = Member(place.root, "solo", "claude", place.root)
    (*_, settings), _ = signals.arguments(place.crew, member, resume=False)
    command = json.loads(Path(settings).read_text())["statusLine"]["command"]
    for left in range(20):
        given = json.dumps({"session_id": "s", "context_window": {"remaining_percentage": left}})
        started = time.monotonic()
        place.world.run("sh", "-c", command, input=given).check_returncode()
        report.time("status line", time.monotonic() - started)
        assert signals.read(place.crew, member).context_left == left
    report.figure("status line, median in ms", percentile(report.series["status line"], 50), at_most=40)


def watch_supervisor(report, place, seconds):
    supervisor = wait_until(lambda: sole_supervisor(place.world))
    ours, tmux = cpu_percent(seconds, supervisor, psutil.Process(int(place.person.format("#{pid}"))))
    report.figure("supervisor at the largest size, % of a core", ours)
    report.figure("tmux server meanwhile, % of a core", tmux)


def _subject(call):
    return call.name.partition(",")[0]


def _filled(place, value):
    named = isinstance(value, str) and re.fullmatch(r"\{(\w+)\}", value)
    return getattr(place, named[1])() if named else value


def _used(*whose):
    return sum(sum(resource.getrusage(who)[:2]) for who in whose)


def _row(name, *cells):
    return f"  {name:<36}" + "".join(f"{cell:>12}" for cell in cells)
