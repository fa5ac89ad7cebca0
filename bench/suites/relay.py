"""The relay server beside multiai-relay-mcp 1.1.6, call by call in turn. Our writes are synced to disk."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from lab.mcp_client import OURS, THEIRS, RelayClient

SERVERS = {"mozyo": OURS, "1.1.6": THEIRS}
ROUNDS = {100: 60, 10_000: 30, 100_000: 10}
TARGETS = {"add": 0.2, "search": 0.33, "status": 0.25, "status in git": 0.25}

BARE_SERVER = """
import sys
from mcp.server import MCPServer

server = MCPServer("bare")
for number in range(int(sys.argv[1])):
    def tool(message: str, project_path: str = "") -> str:
        return message
    server.add_tool(tool, name=f"tool_{number}", description="Echo.")
server.run()
"""


def run(report, quick):
    if not THEIRS.exists():
        report.notes.append("1.1.6 is not installed: run `python tests/lab/install.py relay`")
        return
    with tempfile.TemporaryDirectory() as scratch:
        for size, rounds in ROUNDS.items():
            calls(report, Path(scratch), size, 3 if quick else rounds)
        starts(report, Path(scratch), 2 if quick else 7)


def calls(report, home, size, rounds):
    with ExitStack() as stack:
        clients = {}
        for name, program in SERVERS.items():
            project = seeded(home / f"{name}-{size}", size)
            clients[name] = stack.enter_context(RelayClient(program, project=project, home=home))

        def measure(label, tool, expected, **arguments):
            for name, client in clients.items():
                called = time.perf_counter()
                reply = client.call(tool, **arguments)
                report.time(f"{size:>6} notes, {label}: {name}", time.perf_counter() - called)
                assert expected in reply, reply

        for number in range(rounds):
            text = f"fresh finding <{number}>"
            measure("add", "add_note", "", message=text)
            measure("search", "search", text, query=f"FINDING <{number}>")
            measure("status", "status", text)
        for client in clients.values():
            commit(client.project, home)
            client.call("add_note", message=text)
        for _ in range(rounds):
            measure("status in git", "status", "First commit")
        for label, target in TARGETS.items():
            series = [f"{size:>6} notes, {label}: {name}" for name in SERVERS]
            report.ratio(f"{size} notes, {label}: mozyo / 1.1.6", *series, target if size > 100 else 1)
        for name, client in clients.items():
            megabytes = psutil.Process(client.process.pid).memory_info().rss / 1e6
            limit = 100 if (name, size) == ("mozyo", 10_000) else None
            report.figure(f"{size} notes, MB in memory: {name}", megabytes, limit)


def starts(report, home, rounds):
    with RelayClient(OURS, project=home, home=home) as ours:
        bare = [sys.executable, "-c", BARE_SERVER, str(len(ours.tools))]
    for _ in range(rounds):
        for name, argv in {"mozyo": [OURS], "bare SDK": bare, "1.1.6": [THEIRS]}.items():
            called = time.perf_counter()
            with RelayClient(*argv, project=home, home=home):
                report.time(f"start to tool list: {name}", time.perf_counter() - called)
    report.ratio("start: mozyo / bare SDK", "start to tool list: mozyo", "start to tool list: bare SDK", 1.15)


def seeded(project, size):
    texts = (
        "Checked the booking form; the date field still accepts {}.",
        "予約 {} の重複を確認した。次は取消の処理。",
    )
    notes = [
        {"timestamp": "2026-01-01T09:00:00", "ai": "claude", "text": texts[number % 2].format(number)}
        for number in range(size)
    ]
    state = {"version": "1.0", "project_name": "bench", "current_ai": "claude", "notes": notes}
    (project / "ai_sessions").mkdir(parents=True)
    (project / "ai_sessions/20260101_090000_claude.md").touch()
    (project / "AI_STATE.json").write_text(json.dumps(state, indent=2, ensure_ascii=False), encoding="utf-8")
    return project


def commit(project, home):
    git = ["git", "-C", project, "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for args in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "First commit"]):
        subprocess.run([*git, *args], check=True, env={"HOME": str(home), "PATH": os.environ["PATH"]})
