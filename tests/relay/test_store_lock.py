"""Many writers, some of which die."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from lab.mcp_client import OURS, THEIRS, RelayClient
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import issues, lock
from mozyo_bridge.relay.records import add_note

# At write number `fatal` it kills itself with the lock held and the draft written.
WRITER = """
import os, sys, pathlib
from mozyo_bridge.relay.project import Project
root, name, fatal = sys.argv[1:]
project = Project(pathlib.Path(root))
for number in range(200):
    if number == int(fatal):
        os.fsync = lambda _: os.kill(os.getpid(), 9)
    with project.edit() as state:
        state["notes"].append({"timestamp": "", "ai": "codex", "text": f"{name}-{number}"})
    print(f"{name}-{number}", flush=True)
"""


def texts(project):
    return [note["text"] for note in project.read()["notes"]]


def plant(project, content, age=0):
    path = project.root / lock.NAME
    path.write_text(str(content))
    os.utime(path, (time.time() - age,) * 2)
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


def test_every_acknowledged_write_survives_killed_writers(project):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, project.root, str(name), str(fatal)],
            stdout=subprocess.PIPE,
            text=True,
        )
        for name, fatal in enumerate([-1, 20, -1, 90, -1, 160, -1, -1])
    ]
    acknowledged = [line for writer in writers for line in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0, -9, 0, -9, 0, -9, 0, 0]
    with project.edit():
        assert len(acknowledged) == 5 * 200 + 20 + 90 + 160
    assert sorted(texts(project)) == sorted(acknowledged)
    assert list(project.root.iterdir()) == [project.state_path]


def test_threads_lose_nothing(project, caller):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: add_note(caller, str(number)), range(100)))
    assert sorted(map(int, texts(project))) == list(range(100))


@pytest.mark.parametrize("holder", ["dead", "reused", "unsigned"])
def test_an_abandoned_lock_is_cleared_with_its_leftovers(project, bystander, holder):
    if holder == "dead":
        bystander.communicate()
        (project.root / f"{lock.NAME}.{bystander.pid}.0123abcd").touch()
    plant(
        project,
        "" if holder == "unsigned" else bystander.pid,
        {"dead": 0, "reused": 31, "unsigned": 3}[holder],
    )
    (project.root / "AI_STATE_k3_x9abq.tmp").touch()
    with lock.Lock(project.root, patience=0.2).held():
        assert lock.owner(project.root).pid == os.getpid()
    assert list(project.root.iterdir()) == [project.state_path]


def test_a_live_owner_is_named_and_left_alone(project, bystander):
    path = plant(project, bystander.pid)
    with pytest.raises(MozyoError, match=f"Process {bystander.pid}"), lock.Lock(project.root, 0.05).held():
        pass
    assert path.read_text() == str(bystander.pid)


def test_an_owner_whose_pid_means_nothing_here_is_left_alone(project):
    with project.locked():
        plant(project, 2**31 - 1, age=60)
        with pytest.raises(MozyoError, match=str(2**31 - 1)), lock.Lock(project.root, patience=0.1).held():
            pass
    with lock.Lock(project.root, patience=0.1).held():
        assert lock.owner(project.root).pid == os.getpid()


def test_only_one_waiter_at_a_time_clears_a_lock(project, bystander):
    path = plant(project, "", age=3)
    (project.root / f"{lock.NAME}.{bystander.pid}.0123abcd").touch()
    with pytest.raises(MozyoError), lock.Lock(project.root, 0.05).held():
        pass
    assert path.read_text() == ""


def test_a_writer_that_lost_the_lock_writes_nothing(project, bystander):
    with pytest.raises(MozyoError, match="took over"), project.edit() as state:
        state["mode"] = "debug"
        path = plant(project, bystander.pid)
    assert project.read()["mode"] == "plan"
    assert path.exists()


def write_through(program, project, name, count, *, killed_at=None):
    """The notes that a server acknowledged. It is killed when it is next seen holding the lock."""
    acknowledged = []
    client = RelayClient(program, project=project.root, home=project.root.parent)

    def kill():
        while len(acknowledged) < count:
            if (holder := lock.owner(project.root)) and holder.pid == client.process.pid:
                return client.process.kill()
            time.sleep(0.0005)
        return None

    with client, ThreadPoolExecutor(1) as killer, suppress(EOFError, BrokenPipeError):
        for number in range(count):
            if number == killed_at:
                killer.submit(kill)
            client.call("add_note", message=f"{name}-{number}")
            acknowledged.append(f"{name}-{number}")
    return acknowledged


@pytest.mark.real
def test_eight_servers_with_some_killed(project):
    fates = [None, 20, None, 60, None, 100, None, None]
    with ThreadPoolExecutor(8) as pool:
        runs = [pool.submit(write_through, OURS, project, n, 200, killed_at=at) for n, at in enumerate(fates)]
    assert [len(run.result()) == 200 for run in runs] == [at is None for at in fates]
    assert {text for run in runs for text in run.result()} <= set(texts(project))


@pytest.mark.real
def test_beside_a_real_old_server(project, caller):
    issues.record_issue(caller, "x", tags=["認証", "auth"])
    ours = []
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(write_through, THEIRS, project, name, 60) for name in "ab"]
        while not all(run.done() for run in runs):
            if len(ours) <= 2 * (len(texts(project)) - len(ours)):  # keep pace with them
                ours.append(f"ours-{len(ours)}")
                add_note(caller, ours[-1])
    assert len(ours) > 10
    assert sorted(texts(project)) == sorted(ours + runs[0].result() + runs[1].result())
    assert set(project.read()["known_issues"][0]["tags"]) == {"認証", "auth"}
