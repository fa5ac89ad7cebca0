"""A disk that fails gets an error with the next step. Nothing is typed, and nothing that was held is lost."""

import json
import os
import subprocess
from contextlib import suppress

import psutil
import pytest
from commands.checks import output, refusal

from lab import wait_until


def notify(journal):
    return "notify-codex", "--issue", 1, "--journal", journal, "--record-format", "json"


def hold(mozyo, codex, open_dialog):
    open_dialog(codex)
    assert json.loads(mozyo(*notify(1)).stdout)["status"] == "deferred"


def supervisors(world):
    found = []
    for process in world.processes():
        with suppress(psutil.Error):
            found += [process] * ("supervise" in process.cmdline())
    return found


def journals(codex, count):
    prompts = codex.wait(lambda: len(codex.prompts()) >= count and codex.prompts())
    return [int(prompt.split("journal=")[1].split(":")[0]) for prompt in prompts]


@pytest.fixture
def disk(world):
    """Our home, on a small file system of its own."""
    if not os.environ.get("MOZYO_TEST_ISOLATED"):
        pytest.skip("mounts only under tests/lab/isolated")
    (home := world.home / ".mozyo_bridge").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", home], check=True)
    yield home
    subprocess.run(["umount", "--lazy", home], check=True)


def fill(disk):
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(4 << 20))


@pytest.mark.real
def test_a_full_disk_refuses_a_send_and_keeps_what_was_held(disk, mozyo, codex, open_dialog):
    hold(mozyo, codex, open_dialog)
    fill(disk)
    assert "free some space" in refusal(mozyo(*notify(2)))
    codex.keys("n")
    (disk / "filler").unlink()
    output(mozyo(*notify(3), "--wait"))
    assert journals(codex, 2) == [1, 3]


@pytest.mark.real
def test_a_disk_that_is_full_from_the_start(disk, mozyo, codex):
    fill(disk)
    assert "free some space" in refusal(mozyo(*notify(1)))
    (disk / "filler").unlink()
    output(mozyo(*notify(2)))
    assert journals(codex, 1) == [2]


@pytest.mark.real
def test_a_read_only_home_stops_sends_but_not_looking(disk, mozyo, codex):
    output(mozyo(*notify(1)))
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    assert "MOZYO_BRIDGE_HOME" in refusal(mozyo(*notify(2)))
    assert codex.id in output(mozyo("list"))
    assert json.loads(output(mozyo("log", "--json")))["status"] == "sent"
    assert journals(codex, 1) == [1] and "journal=2" not in codex.screen()


def test_a_store_that_is_damaged_under_a_supervisor(world, mozyo, codex, open_dialog):
    hold(mozyo, codex, open_dialog)
    store = world.home / ".mozyo_bridge/state/mozyo.db"
    wait_until(lambda: any(file.path == str(store) for p in supervisors(world) for file in p.open_files()))
    for file in store.parent.glob("mozyo.db*"):
        with file.open("r+b") as damaged:
            damaged.write(b"x" * file.stat().st_size)
    assert "move it aside" in refusal(mozyo(*notify(2)))
    wait_until(lambda: not supervisors(world))
    (said,) = store.with_name("supervisor.err").read_text().splitlines()
    assert "move it aside" in said
    store.rename(store.with_name("damaged"))
    assert json.loads(mozyo(*notify(3)).stdout)["status"] == "deferred"
    codex.keys("n")
    assert journals(codex, 1) == [3]
