"""log."""

import json
import signal
from datetime import UTC, datetime, timedelta

import pytest
from commands.checks import output, records, refusal, rows

from mozyo_bridge.host.log import MAX_BYTES

NOTIFY = ("notify-codex", "--issue", 1, "--journal", 2, "--record-format", "json")


def line(id, hours_ago=0, **fields):
    event = dict.fromkeys(["sender", "session", "kind", "anchor"]) | {
        "timestamp": (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat(),
        "id": id,
        "status": "sent",
        "reason": "ok",
        "receiver": "codex",
        "target": "%1",
        "next_action": "",
        "timings_ms": {},
    }
    return json.dumps(event | fields) + "\n"


@pytest.fixture
def log(world):
    (path := world.home / ".mozyo_bridge/state/events.jsonl").parent.mkdir(parents=True)
    return path


def test_tells_a_messages_story(mozyo, codex, open_dialog):
    open_dialog(codex)
    message = json.loads(output(mozyo(*NOTIFY)))["id"]
    codex.keys("n")
    codex.wait(codex.prompts)
    table = codex.wait(lambda: len(table := rows(output(mozyo("log")))) == 3 and table)
    assert table[0] == ["TIME", "ID", "FROM", "TO", "STATUS", "REASON", "MS", "ANCHOR"]
    assert table[1][1:6] == [message, "claude", "codex", "deferred", "dialog"]
    assert table[2][4:6] + table[2][7:] == ["sent", "ok", "Redmine #1 journal #2"]
    story = output(mozyo("log", message))
    assert story.index("deferred (dialog)") < story.index("| Allow this?") < story.index("sent (ok)")
    assert "marker" in story.partition("sent (ok)")[2]
    assert "no message" in refusal(mozyo("log", "typo"))


def test_filters(world, log):
    pending = line("b", 2, status="pending_input", receiver="claude", target="%0")
    log.write_text(line("a", 30) + '{"cut sho\n' + pending + line("c"))
    for flags, ids in {
        "--status pending_input": "b",
        "--to Codex --since 1d": "c",
        "--to %0": "b",
        "--since 2001-01-31 --limit 2": "bc",
    }.items():
        assert [event["id"] for event in records(output(world.mozyo("log", "--json", *flags.split())))] == [
            *ids
        ]
    assert "15m" in refusal(world.mozyo("log", "--since", "lately"))


def test_stats(world, log):
    assert output(world.mozyo("log", "--stats")).endswith("events: 0\nmarker latency (ms): -\n")
    sent = "".join(line(str(ms), timings_ms={"marker": ms}) for ms in range(100, 0, -1))
    log.write_text(sent + line("x", status="blocked", reason="dialog"))
    text = output(world.mozyo("log", "--stats"))
    assert text.startswith("REASON\tCOUNT\nok\t100\ndialog\t1\n") and "p50=50.0 p95=95.0 p99=99.0" in text


def test_follow_goes_on_across_a_rotation(world, log):
    log.with_suffix(".1.jsonl").write_text(line("oldest"))
    log.write_text(line("full", screen="x" * MAX_BYTES))
    with world.spawn("log", "--follow", "--limit", 1) as follower:
        try:
            assert [follower.stdout.readline().split("\t")[1] for _ in range(2)] == ["ID", "full"]
            new = json.loads(world.mozyo(*NOTIFY).stdout)["id"]
            assert follower.stdout.readline().split("\t")[1] == new
        finally:
            follower.send_signal(signal.SIGINT)
        assert follower.communicate(timeout=20) == ("", "")
    assert [row[1] for row in rows(output(world.mozyo("log")))[1:]] == ["full", new]
    assert log.stat().st_size < 1000


def test_a_line_cut_short_does_not_swallow_the_next(world, log):
    log.write_text('{"cut sho')
    new = json.loads(world.mozyo(*NOTIFY).stdout)["id"]
    assert [event["id"] for event in records(output(world.mozyo("log", "--json")))] == [new]
