"""Each test here runs against the practice agent, and under `-m real` against both real ones."""

import json
import os
import re
import shlex
import signal
import threading
from dataclasses import replace

import psutil
import pytest

from lab import Approval, Say, World, wait_until
from mozyo_bridge.demo.practice import command

REAL = [pytest.param(kind, marks=pytest.mark.real) for kind in ("claude", "codex")]


class Scene:
    """One agent and one sender. What the agent's model (or inbox) received is the truth."""

    def __init__(self, world, kind):
        self.world, self.kind, self.real = world, kind, kind != "practice"
        self.name = kind if self.real else "codex"
        self.inbox = world.root / "inbox.jsonl"
        self.sender = world.window("shell", "cat")

    def start(self, *args, wrapper=(), **window):
        if not self.real:
            self.pane = self.world.window(
                self.name, *wrapper, *command(self.world.project, self.inbox), **window
            )
            self.pane.wait_text("practice agent")
        elif wrapper:
            arguments = ["--no-daemon"] if self.kind == "codex" else []
            self.pane = self.world.window(self.name, *wrapper, self.kind, *arguments, **window)
            self.pane.wait_ready()
        else:
            self.pane = self.world.agent(self.kind, *args, **window)
        return self.pane

    def notify(self, journal=1, *flags):
        return [
            f"notify-{self.name}",
            "--issue",
            "9020",
            "--journal",
            journal,
            "--record-format",
            "json",
            *flags,
        ]

    def send(self, journal=1, *flags):
        return self.outcome(self.world.spawn(*self.notify(journal, *flags), sender=self.sender))

    def say(self, text, *flags):
        done = self.world.mozyo(
            "broadcast", "-", "--json", "--to", self.name, *flags, sender=self.sender, input=text
        )
        return json.loads(done.stdout)

    def outcome(self, process):
        out, err = process.communicate(timeout=60)
        assert out, err
        outcome = json.loads(out)
        assert process.returncode == {"blocked": 2, "uncertain": 3}.get(outcome["status"], 0)
        return outcome

    def events(self):
        lines = self.inbox.read_bytes().split(b"\n")[:-1] if self.inbox.exists() else []
        return [json.loads(line) for line in lines]

    def prompts(self):
        if self.real:
            return [prompt.text for prompt in self.world.model.prompts]
        return [event["text"] for event in self.events() if event["event"] == "prompt"]

    def wait_prompt(self, text):
        return self.pane.wait(lambda: [p for p in self.prompts() if text in p], what=f"{text!r} submitted")[0]

    def wait_state(self, state):
        def now():
            panes = json.loads(self.world.mozyo("status", "--json", sender=self.sender).stdout)["panes"]
            return next(pane["state"] for pane in panes if pane["target"] == self.pane.id)

        self.pane.wait(lambda: now() == state, what=f"the state {state}")

    def journals(self):
        """The journals of the notifications that arrived, once a last one has flushed the agent's queue."""
        self.send(999, "--wait")
        self.wait_prompt("journal=999:")
        whole = r"\[mozyo:handoff:\S+:journal=(\d+):\S+\] [^\[]+ \[mozyo-\w{6}\]"
        ours = [prompt for prompt in self.prompts() if "mozyo" in prompt]
        assert all(re.fullmatch(whole, prompt) for prompt in ours), ours
        return [int(re.match(whole, prompt)[1]) for prompt in ours][:-1]

    def submit_draft(self, draft):
        """The person sends their draft, which must be exactly what they typed."""
        self.pane.wait(lambda: self.pane.cursor_line()[2:].rstrip() == draft, what="the draft alone")
        self.pane.wait_still(0.3)
        self.pane.keys("Enter")
        self.pane.wait(lambda: draft in self.prompts(), what="the draft submitted")

    def prepare_dialog(self, step=None):
        """Returns a function that opens a dialog, and returns once it shows."""
        if not self.real:
            return lambda: (
                os.kill(self.processes()[0].pid, signal.SIGUSR1),
                self.pane.wait_text("Allow this?"),
            )

        go = threading.Event()
        self.world.model.on("think first", replace(step or Approval(), after=go), Say())
        self.pane.submit("think first")
        self.wait_prompt("think first")
        self.wait_state("busy")
        return lambda: (go.set(), self.wait_state("dialog"))

    def decline(self):
        """The person says no. Nothing of ours may have answered before."""
        self.wait_state("dialog")
        assert not (self.world.project / "approved").exists()
        assert not self.real or not self.world.model.tool_results
        assert not [event for event in self.events() if event["event"] == "answer"]
        self.pane.keys("Escape" if self.real else "n")

    def processes(self):
        root = psutil.Process(int(self.pane.format("#{pane_pid}")))
        names = {p: p.info["name"] for p in psutil.process_iter(["name"])}
        family = (root, *root.children(recursive=True))
        return [p for p in family if re.match("claude|codex|node|python", names.get(p) or "")]

    def paused(self, call, when, *args):
        """Start a send that stops "before" or "after" its `call`-th write to a pane, until released.

        With "submit", only the writes of the submit key count, and it stops before.
        """
        gate = self.world.root / f"gate-{os.urandom(4).hex()}"
        gate.mkdir()
        stop = f"""[ "$(wc -l < count)" = {call} ] && mkdir reached 2>/dev/null &&
                   until [ -e go ]; do sleep 0.01; done"""
        counted = "*set?-p*" if when == "submit" else "*load-buffer*"
        (gate / "tmux").write_text(f"""#!/bin/sh
            tmux={shlex.quote(str(self.world.bin / "tmux"))}
            case "$*" in {counted}) ;; *) exec "$tmux" "$@" ;; esac
            cd {shlex.quote(str(gate))}; echo >> count
            {stop if when != "after" else ""}
            "$tmux" "$@" > answer; code=$?; tee -a ../answers < answer
            {stop if when == "after" else ""}
            exit $code
        """)
        (gate / "tmux").chmod(0o755)
        process = self.world.spawn(
            *args, sender=self.sender, env={"PATH": f"{gate}:{self.world.env['PATH']}"}
        )
        wait_until((gate / "reached").exists)
        return process, (gate / "go").touch

    def answers(self):
        """What tmux has said to the writes of paused sends."""
        return "".join(path.read_text() for path in self.world.root.glob("answers"))


@pytest.fixture(params=["practice", *REAL])
def scene(request):
    with World(real=request.param != "practice") as world:
        yield Scene(world, request.param)


@pytest.fixture(params=REAL)
def real(request):
    with World(real=True) as world:
        yield Scene(world, request.param)
