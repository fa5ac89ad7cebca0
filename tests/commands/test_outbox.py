"""Held messages, and the flags that decide about holding."""

import json

import pytest
from commands.checks import output, records, refusal, rows

NOTIFY = ("notify-codex", "--issue", 1, "--journal", 2, "--record-format", "json")


@pytest.fixture(autouse=True)
def dialog(codex, open_dialog):
    open_dialog(codex)


def test_list_and_cancel(mozyo, codex):
    assert output(mozyo("outbox")) == "no held messages\n"
    first, second = (records(output(mozyo("broadcast", text, "--json")))[0]["id"] for text in ("one", "two"))
    table = rows(output(mozyo("outbox")))
    assert table[0] == ["ID", "TO", "TARGET", "FROM", "REASON", "AGE", "TEXT"]
    assert [row[:5] for row in table[1:]] == [
        [n, "codex", codex.id, "claude", "dialog"] for n in (first, second)
    ]
    assert table[1][6] == "one"

    assert output(mozyo("outbox", "cancel", first)) == f"cancelled: {first}\n"
    assert [held["id"] for held in json.loads(output(mozyo("outbox", "--json")))] == [second]
    codex.keys("n")
    [prompt] = codex.wait(codex.prompts)
    assert "] two" in prompt
    assert "already ended as sent" in refusal(mozyo("outbox", "cancel", second))
    assert "no message" in refusal(mozyo("outbox", "cancel", "typo"))


def test_a_key_makes_a_repeat_do_nothing_unless_the_first_failed(mozyo, codex):
    refused = mozyo(*NOTIFY, "--key", "k", "--no-defer")
    assert refusal(refused).startswith("error: dialog")
    held, repeat = (json.loads(output(mozyo(*NOTIFY, "--key", "k"))) for _ in range(2))
    assert held["status"] == "deferred" and repeat["id"] == held["id"]
    codex.keys("n")
    codex.wait(codex.prompts)
    record = output(mozyo(*NOTIFY[:5], "--key", "k"))
    assert "Nothing new was sent" in record and held["id"] in record
    assert len(codex.prompts()) == 1


@pytest.mark.parametrize("ending, code, reason", [("answered", 0, "ok"), ("cancelled", 2, "cancelled")])
def test_wait_stays_until_the_end(world, mozyo, claude, codex, ending, code, reason):
    waiting = world.spawn(*NOTIFY, "--wait", sender=claude)
    [held] = codex.wait(
        lambda: [m for m in json.loads(mozyo("outbox", "--json").stdout) if m["reason"] == "dialog"]
    )
    assert waiting.poll() is None
    if ending == "answered":
        codex.keys("n")
    else:
        assert json.loads(output(mozyo("outbox", "cancel", held["id"], "--json")))["reason"] == reason
    outcome = json.loads(waiting.communicate(timeout=20)[0])
    assert (waiting.returncode, outcome["reason"]) == (code, reason)
