"""A machine that is not as it should be gets an error with the next step, and nothing is typed."""

import json
import sqlite3
import stat
from contextlib import closing

import pytest
from commands.checks import output, refusal

NOTIFY = ("notify-codex", "--issue", 1, "--journal", 2, "--record-format", "json")


@pytest.mark.parametrize("command", [(), ("demo",), NOTIFY])
def test_no_tmux(world, install, command):
    (world.bin / "tmux").unlink()
    assert "install tmux" in refusal(world.mozyo(*command, env={"PATH": world.bin}))


def test_no_server(world):
    assert "start one with `mozyo`" in refusal(world.mozyo("list"))
    done = world.mozyo(*NOTIFY)
    assert "no tmux server" in refusal(done)
    assert json.loads(done.stdout)["reason"] == "target_unavailable"


def test_a_sandbox_that_denies_the_socket(world):
    (tmux := world.bin / "tmux").unlink()
    tmux.write_text(
        f"#!/bin/sh\necho 'error connecting to {world.socket} (Operation not permitted)' >&2; exit 1"
    )
    tmux.chmod(0o755)
    assert "sandbox" in refusal(world.mozyo(*NOTIFY))


def test_an_unwritable_home_stops_sends_but_not_looking(world, mozyo, codex):
    (world.home / ".mozyo_bridge").write_text("a file where the folder should be")
    assert "MOZYO_BRIDGE_HOME" in refusal(mozyo(*NOTIFY))
    assert "mozyo:" not in codex.screen()
    assert "result: ok" in output(mozyo("status"))
    assert "MOZYO_BRIDGE_HOME" in refusal(mozyo("read", "codex"))
    assert output(mozyo("log", "--json")) == ""


def test_the_store_is_private_and_never_overwritten(world, mozyo, codex):
    output(mozyo("read", "codex"))
    store = world.home / ".mozyo_bridge/state/mozyo.db"
    assert stat.S_IMODE(store.parent.stat().st_mode) == 0o700
    with closing(sqlite3.connect(store)) as db:
        db.execute("PRAGMA user_version = 999")
    assert "newer mozyo" in refusal(mozyo(*NOTIFY))
    store.write_text("damaged" * 100)
    assert "move it aside" in refusal(mozyo(*NOTIFY))
    assert output(mozyo("resolve", "codex")) == f"{codex.id}\n"
    assert store.read_text() == "damaged" * 100 and "mozyo:" not in codex.screen()


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"process = ", "not valid TOML"),
        (b"proces = 'x'", "proces"),
        (b"process = '('", "regular expression"),
        ("process = 'x'".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_in_a_profile_is_named(world, content, cause):
    (profile := world.home / ".config/mozyo-bridge/agents/codex.toml").parent.mkdir(parents=True)
    profile.write_bytes(content)
    error = refusal(world.mozyo("list"))
    assert str(profile) in error and cause in error


def test_a_users_profile_is_laid_over_the_built_in_one(world, mozyo, codex):
    (folder := world.home / ".config/mozyo-bridge/agents").mkdir(parents=True)
    rule = '[[rules]]\r\nstate = "busy"\r\nzone = "below"\r\npattern = "practice"\r\n'
    (folder / "practice.toml").write_text(rule, encoding="utf-8-sig")
    (folder / "._practice.toml").write_bytes(b"\x00\x05\x16\x07\xff")
    assert f"codex ({codex.id}): busy" in output(mozyo("status"))
