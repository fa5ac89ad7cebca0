"""What a handoff asks of a tracker and when, whichever tracker it is."""

import json
import os
import sqlite3
import threading
from contextlib import closing
from functools import partial

from lab import wait_until
from lab.trackers import TOKEN
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.api import Anchor

TASK = Anchor("asana", task_id="1")


def draft(pane, text="half a thought"):
    pane.type(text)
    pane.wait_text(text)


async def test_nothing_is_typed_unless_the_tracker_agrees(asana, hand_off, codex):
    anchor = TASK.at(asana.add(1, "text"))
    assert (await hand_off(TASK.at("5"))).reason == "invalid_anchor"
    asana.faults += [lambda _: (503, {})]
    outcome = await hand_off(anchor)
    assert outcome.reason == "tracker_unavailable" and "--no-verify" in outcome.next_action
    assert "mozyo:" not in codex.screen()
    assert (await hand_off(TASK.at("5"), verify=False)).verified is False and len(asana.requests) == 2
    assert (await hand_off(anchor)).verified is True
    assert "`mozyo ticket show --task-id 1 --comment-id 1001`" in codex.prompts()[1]


async def test_the_pane_is_looked_at_again_after_the_tracker(asana, hand_off, codex):
    asana.faults += [lambda answer: (draft(codex), answer())[1]]
    blocked = await hand_off(TASK, note="Look", defer=False)
    assert (blocked.status, blocked.reason, blocked.anchor) == ("blocked", "draft", TASK.at("1001"))
    assert "resend with --task-id 1 --comment-id 1001" in blocked.next_action
    codex.keys("C-u")
    codex.wait_text("Say something")
    assert (await hand_off(TASK, note="Look")).anchor == TASK.at("1001")
    assert (await hand_off(TASK, note="Look")).anchor == TASK.at("1002")


async def test_a_refused_or_repeated_call_posts_nothing(asana, hand_off, world, codex):
    for to in ("%99", world.window("shell", "sh").id):
        assert (await hand_off(TASK, to=to, note="x", record=True)).status == "blocked"
    assert (await hand_off(TASK.at("5"), note="x")).reason == "invalid_anchor"
    assert asana.requests == []
    outcomes = await gather([partial(hand_off, TASK, note="x", key="k", record=True)] * 3)
    assert sorted(outcome.duplicate for outcome in outcomes) == [False, True, True]
    assert len(asana.texts()) == 2 and len(codex.prompts()) == 1


async def test_which_files_can_be_notes(asana, hand_off, world, monkeypatch):
    (world.home / "secret").write_text("secret")
    (world.project / "link").symlink_to(world.home / "secret")
    (world.project / "large").write_text("x" * 60_001)
    (world.project / "blank").write_text(" \r\n")
    os.mkfifo(world.project / "pipe")
    causes = {
        "~/secret": "outside",
        "link": "outside",
        "pipe": "regular",
        "large": "larger",
        "blank": "empty",
    }
    for name, cause in causes.items():
        outcome = await hand_off(TASK, note_file=name)
        assert outcome.reason == "invalid_args" and cause in outcome.next_action
    monkeypatch.chdir(world.home)
    assert "outside" in (await hand_off(TASK, note_file="secret")).next_action
    (world.root / "tmp/note").write_text(f"\ufeff確認\r\n{TOKEN}\r\n")
    assert (await hand_off(TASK, note_file=world.root / "tmp/note")).status == "sent"
    assert [text.rpartition("\n\n")[0] for text in asana.texts()] == ["確認\n[redacted]"]


async def test_a_held_message_is_recorded_once_though_its_poster_is_killed(asana, hand_off, world, codex):
    draft(codex, "x" * 100 + TOKEN)
    anchor, release = TASK.at(asana.add(1, "text")), threading.Event()
    held = await hand_off(anchor, record=True)
    await hand_off(anchor, verify=False)
    assert (held.status, held.recorded, len(asana.texts())) == ("deferred", False, 1)
    asana.faults += [lambda answer: (answer(), release.wait(30))[0]]
    codex.keys("C-u")
    wait_until(lambda: len(asana.texts()) == len(codex.prompts()) == 2)
    for process in world.processes():
        if "supervise" in process.cmdline():
            process.kill()
            process.wait(10)
    release.set()

    state = world.home / ".mozyo_bridge/state"
    with closing(sqlite3.connect(state / "mozyo.db", isolation_level=None)) as db:
        assert db.execute("UPDATE records SET claimed_until = 0").rowcount == 1
        world.mozyo("outbox")
        wait_until(lambda: not db.execute("SELECT * FROM records").fetchall())
    [_, record] = asana.texts()
    assert record.startswith("Delivery result — sent") and held.id in record
    assert "[redacted]" in (state / "events.jsonl").read_text()
    for file in state.iterdir():
        assert TOKEN[-15:].encode() not in file.read_bytes() and asana.url.encode() not in file.read_bytes()


def test_with_no_tracker_nothing_is_loaded(world, codex):
    flags = ["notify-codex", "--issue", 1, "--record-format", "json"]
    done = world.mozyo(*flags, "--journal", 2, sender=codex, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert json.loads(done.stdout)["verified"] is False
    assert "trio" in done.stderr and "httpx" not in done.stderr and "trackers.tracker" not in done.stderr
    assert "set REDMINE_URL" in world.mozyo(*flags, "--note", "x", sender=codex).stderr
