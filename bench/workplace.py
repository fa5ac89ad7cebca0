"""A project of a given size in mid-work: its team is up, each worker holds a task, and one has a draft.

A public method without arguments readies what a call needs. The table of calls names them as `{method}`.
"""

import contextlib
import json
import os
import re
import threading
import time
from typing import NamedTuple
from unittest import mock

import psutil
import trio
from team.test_toolset import GitHub

from bench import history
from bench.prose import Prose
from bench.suites.supervisor import sole_supervisor
from lab import Pane, World, trackers, wait_until
from lab.mcp_client import Client
from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.core.message import Reason, Status, conclude
from mozyo_bridge.core.task import Mirror
from mozyo_bridge.demo import practice
from mozyo_bridge.handoff import panes
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.host.tmux import Tmux
from mozyo_bridge.team import members, pipelines

ANSWER_SECONDS = 1
PATIENCE = 300
HEADLESS = """#!/bin/sh
[ "$1" = --version ] && exec echo 99.0.0
[ -e "$HOME/stall" ] && exec sleep 600
read -r _ question
[ "$question" = review ] && exec echo '{"type": "result", "structured_output": {"findings": []}}'
echo '{"type": "result", "result": "It looks sound."}'
"""
FILES = {
    ".config/mozyo-bridge/agents/practice.toml": (
        '[conversations]\nhome = "~/.claude"\ntranscripts = "projects/*/{id}*.jsonl"\n'
    ),
    ".config/mozyo-bridge/tmux.conf": "set -g mouse on\n",
    "gated.toml": (
        '[[step]]\nname = "go"\ngate = true\ntext = "Start?"\n'
        '[[step]]\nname = "work"\nto = "worker"\ntext = "{{title}}"\n'
    ),
}


class Size(NamedTuple):
    panes: int
    members: int
    notes: int
    tasks: int
    """Open ones, and as many that are done. There is a finished run and a ticket comment for every ten."""
    events: int
    held: int
    diff_lines: int
    characters: int
    transcripts: int


@contextlib.contextmanager
def open_workplace(size):
    with World() as world, trackers.Asana() as asana, GitHub(world.root) as github:
        world.env |= github.env | {"MULTIAI_LANG": "en"}
        with mock.patch.dict(os.environ, world.env, clear=True), contextlib.chdir(world.project):
            place = Workplace(world, size, asana, github)
            yield place
            place.client.close()
            place.crew.store.close()


class Workplace:
    def __init__(self, world, size, asana, github):
        self.world, self.size, self.root, self.prose = world, size, str(world.project), Prose(20270102)
        self._asana, self._github = asana, github
        self._write_files()
        self.crew = Crew(Tmux(str(world.socket)), Home(), None)
        self._tasks = Tasks(self.crew.store)
        self.person = world.window("person", "cat", session="project")
        self.up()
        self._open_other_panes()
        self._fill_store()
        self.client = Client(world, "mozyo", "mcp", name="claude", sender=self.person)

    def mozyo(self, *args):
        done = self.world.mozyo(*args, sender=self.person, timeout=PATIENCE)
        assert done.returncode == 0, done
        return done.stdout

    def pane(self, name):
        return Pane(self.world, self._address(name).pane)

    def wait_job(self, id):
        def ended():
            reply = self.client.call("collab_ai_job_status", job_id=id)
            return not re.search(r"\[(queued|running)\]", reply) and reply

        assert "[succeeded]" in (reply := wait_until(ended, PATIENCE)), reply
        return id

    # Values.

    def line(self):
        return self.prose.line()

    def text(self):
        return self.prose.text(self.size.characters)

    def project(self):
        return self.root

    def socket(self):
        return self.world.socket

    def home(self):
        return self.crew.home.path

    def comment(self):
        return self._asana.comments[-1]["id"]

    def pipeline(self):
        return str(self.world.home / "gated.toml")

    # Things that a call uses up.

    def task(self):
        return self._tasks.add(self.root, self.line(), to="worker", priority="P3").id

    def run(self):
        plan = pipelines.load(self.pipeline(), self.root)
        return pipelines.start(self.crew, self.crew.teams.all()[0], plan, self.line()).id

    def held(self):
        return history.messages(self.crew, self._address("worker-1"), self.prose, 1, held=True)

    def read_agent(self):
        return trio.run(self._read, "codex")

    def read_plain(self):
        return trio.run(self._read, self.person.id)

    def export(self):
        self.client.call("collab_export_state", output_path=(path := self.new_file()))
        return path

    def new_file(self):
        return str(self.world.root / f"{self.prose.getrandbits(64):x}.json")

    def pending(self):
        return re.search(r"pending-\d+", self.client.call("collab_add_pending_task", title=self.line()))[0]

    def issue(self):
        return re.search(r"issue-\d+", self.client.call("collab_record_issue", message=self.line()))[0]

    def job(self):
        return self.wait_job(job_id(self.client.call("review_start")))

    def stalled_job(self):
        (self.world.home / "stall").touch()
        id = job_id(self.client.call("collab_consult_async", ai="codex", question=self.line()))
        wait_until(lambda: any(self._stalls(process) for process in self.world.processes()))
        (self.world.home / "stall").unlink()
        return id

    def answerer(self):
        """An agent whose transcript answers its next question, a moment after that arrives."""
        inbox = self.crew.home.state / "practice-codex.jsonl"
        start = inbox.stat().st_size

        def answer():
            tag = wait_until(lambda: re.search(rb"\[ask-\w+\]", inbox.read_bytes()[start:]), PATIENCE)[0]
            prompt, end = history.turn(tag.decode(), "It looks sound.").splitlines(keepends=True)
            with (self.world.home / ".claude/projects/p0/current.jsonl").open("a", buffering=1) as file:
                file.write(prompt)
                time.sleep(ANSWER_SECONDS)
                file.write(end)

        threading.Thread(target=answer, daemon=True).start()
        return "codex"

    # States.

    def memory(self):
        history.memory(self.world.project, self.prose, self.size.notes)

    def working(self):
        self.client.call("collab_set_task", title=self.line())

    def one_unsynced(self):
        mirrored = {mirror.task for mirror in self._tasks.mirrors(self.root)}
        with self.crew.store.transaction():
            for task in self._tasks.open(self.root):
                if task.id not in mirrored and not task.key:
                    issue = self._github.open_issue(task.title, task.body, ["mozyo"])
                    self._tasks.put_mirror(self.root, Mirror(task.id, "github.com/lab/work", issue["number"]))
        self.task()

    def up(self):
        if not self.crew.teams.up(str(self.world.socket)):
            self.mozyo("team", "up", self.world.home / "team.toml", "--no-attach")

    def down(self):
        self.mozyo("team", "down")

    def vanished(self):
        """Every member's pane is gone. No message is left held, so that only starting is timed."""
        for entry in self.crew.outbox.waiting():
            self.crew.outbox.record(
                entry.message, conclude(entry.message, Status.BLOCKED, Reason.CANCELLED, {})
            )
        seats = [member.address.pane for member in self.crew.teams.members(self.root)]
        self.world.tmux(*(word for pane in seats for word in ("kill-pane", "-t", pane, ";")))

    def _write_files(self):
        world, size = self.world, self.size
        roles = {"claude": "conductor", "codex": "review"}
        roles |= {f"worker-{n}": "worker" for n in range(1, size.members - 1)}
        files = FILES | {
            "team.toml": "".join(
                f'[[agent]]\nname = "{name}"\nkind = "practice"\nrole = "{role}"\n'
                for name, role in roles.items()
            ),
            ".config/mozyo-bridge/config.toml": (
                f"[asana]\nurl = {json.dumps(self._asana.url)}\ntoken = {json.dumps(trackers.TOKEN)}\n"
            ),
        }
        for name, text in files.items():
            (world.home / name).parent.mkdir(parents=True, exist_ok=True)
            (world.home / name).write_text(text)
        for agent in ("claude", "codex"):
            (world.bin / agent).write_text(HEADLESS)
            (world.bin / agent).chmod(0o755)
        world.run("git", "remote", "add", "origin", "https://github.com/lab/work.git").check_returncode()
        history.change(world, self.prose, size.diff_lines)
        history.transcripts(world.home, self.prose, size.transcripts)
        history.legacy_queue(world.project, size.tasks)
        self.memory()

    def _open_other_panes(self):
        """One in ten is an agent that belongs to no team."""
        for n in range(self.size.panes - self.size.members - 1):
            agent = practice.command(self.world.project, self.world.root / "others.jsonl")
            self.world.tmux(
                "new-window", "-d", "-t", "=project:", "-n", f"other-{n}", *(["cat"] if n % 10 < 9 else agent)
            )

    def _fill_store(self):
        crew, size = self.crew, self.size
        history.messages(crew, self._address("codex"), self.prose, size.events, held=False)
        history.tasks(crew.store, self.root, self.prose, size.tasks)
        for _ in range(size.tasks // 10 + 1):
            pipelines.cancel(crew, self.root, self.run())
            for tracker in (self._asana, self._github):
                tracker.add(1, self.prose.text(500))
        wait_until(lambda: sole_supervisor(self.world))
        workers = [f"worker-{n}" for n in range(1, size.members - 1)]
        wait_until(
            lambda: all((t := self._tasks.held_by(self.root, w)) and t.told for w in workers), PATIENCE
        )
        self.pane("worker-1").type("half a thought")
        self.pane("worker-1").wait_text("half a thought")
        history.messages(crew, self._address("worker-1"), self.prose, size.held, held=True)

    def _address(self, name):
        return members.named(self.crew, self.root, name).address

    async def _read(self, target):
        async with open_crew(socket=self.world.socket, pane=self.person.id) as crew:
            await panes.read(crew, target, 0)
        return target

    @staticmethod
    def _stalls(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.name() == "sleep"


def job_id(reply):
    return re.search(r"ai-job-[\w-]+", reply)[0]
