"""The ways to send a message that are compared.

Each is a function of a `Pair`, a receiver and a serial number. It returns when its send does, with the
time of the call and any further timings in seconds.
"""

import functools
import json
import subprocess
import sys
import time
from pathlib import Path

from bench import message
from lab import wait_until
from lab.agents import ARGUMENTS
from lab.install import peer_program
from lab.mcp_client import Client
from lab.world import PYTHON_BIN


class SendFailed(Exception):
    pass


class Pair:
    """Both real agents, and a third pane from which messages are sent."""

    def __init__(self, world, start):
        self.world = world
        self.env = world.environment(world.window("sender", "cat"))
        self.panes = {kind: start(world, kind) for kind in ARGUMENTS}

    def call(self, *argv):
        """Run a program from the sender's pane. Return when it was called, and its output."""
        called = time.monotonic()
        done = self.world.run(*argv, env=self.env)
        if done.returncode:
            raise SendFailed(f"exit {done.returncode}: {(done.stderr or done.stdout).strip()[-300:]}")
        return called, done.stdout

    @functools.cached_property
    def api(self):
        argv = [sys.executable, "-P", Path(__file__).with_name("warm.py"), self.world.socket]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(argv, cwd=self.world.project, env=self.env, **pipes)

    @functools.cached_property
    def mcp(self):
        return Client(self.world, "mozyo", "mcp", "--toolsets", "panes", env=self.env)


def floor(pair, receiver, number):
    """One tmux call and no checks at all."""
    target = ("-t", pair.panes[receiver].id)
    paste = ("set-buffer", message.text(number), ";", "paste-buffer", "-dp", *target)
    return pair.call("tmux", *paste, ";", "send-keys", *target, "Enter")[0], {}


def sleep_recipe(pair, receiver, number):
    script = 'tmux send-keys -t "$1" "$2"; sleep 0.5; tmux send-keys -t "$1" Enter'
    return pair.call("sh", "-c", script, "sh", pair.panes[receiver].id, message.text(number))[0], {}


def tmux_cli(pair, receiver, number):
    pane = f"--pane={pair.panes[receiver].id}"
    return pair.call(_peer("tmux-cli"), "send", message.text(number), pane)[0], {}


def hcom(pair, receiver, number):
    return pair.call("hcom", "send", "-b", f"@{receiver}-", "--", message.text(number))[0], {}


def mozyo_cold(pair, receiver, number):
    called, output = pair.call(PYTHON_BIN / "mozyo", *message.notify(receiver, number))
    exited = time.monotonic()
    return called, _marker(json.loads(output)) | {"exit": exited - called}


def mozyo_warm(pair, receiver, number):
    print(json.dumps([receiver, message.text(number)]), file=pair.api.stdin, flush=True)
    if not (line := pair.api.stdout.readline()):
        raise SendFailed("the API's process ended")
    outcome = json.loads(line)
    return outcome["called"], _marker(outcome)


def mozyo_mcp(pair, receiver, number):
    client, called = pair.mcp, time.monotonic()
    reply = client.call("tmux_send_message", target=receiver, message=message.text(number))
    return called, _marker(json.loads(reply))


def start_under_hcom(world, kind):
    if not (world.bin / "hcom").exists():
        (world.bin / "hcom").symlink_to(_peer("hcom"))
    world.env["HCOM_RELAY_ENABLED"] = "false"
    pane = world.window(kind, "hcom", kind, *ARGUMENTS[kind], env={"HCOM_TAG": kind})
    pane.wait_ready()
    wait_until(lambda: world.run("hcom", "list").stdout.count("listening") > list(ARGUMENTS).index(kind))
    return pane


def _peer(name):
    if not peer_program(name).exists():
        raise SendFailed("not installed: run `python tests/lab/install.py peers`")
    return peer_program(name)


def _marker(outcome):
    if outcome["status"] != "sent":
        raise SendFailed(str(outcome))
    return {"marker": outcome["timings_ms"]["marker"] / 1000}
