"""handoff, reply and the notify commands that point to a journal."""

import json
import re

import pytest
from commands.checks import output, refusal

REDMINE = "--to codex --source redmine --issue 9020 --journal 46005"
MARKER = "[mozyo:handoff:source=redmine:issue=9020:journal=46005:kind=review_request:to=codex]"


def test_the_record_and_the_outcome(mozyo, codex):
    flags = [*REDMINE.split(), "--kind", "review_request", "--record-command", "mozyo `x`"]
    record, _, line = output(mozyo("handoff", "send", *flags)).rpartition("\n\n")
    outcome = json.loads(line)
    assert line == json.dumps(outcome, sort_keys=True, ensure_ascii=False) + "\n"
    assert outcome.pop("id") and outcome.pop("timings_ms")["total"] > 0
    action = outcome.pop("next_action")
    assert outcome == {
        "anchor": {"source": "redmine", "issue": "9020", "journal": "46005"},
        "kind": "review_request",
        "mode": "standard",
        "next_action_owner": "receiver",
        "notification_marker": MARKER,
        "reason": "ok",
        "receiver": "codex",
        "source": "redmine",
        "status": "sent",
        "target": codex.id,
        "verified": False,
    }
    assert re.sub(r"(Outcome|contract): .+", r"\1:", record).splitlines() == [
        "Delivery result — sent",
        "",
        "- Receiver: `codex`",
        "- Source: `redmine`",
        "- Kind: `review_request`",
        "- Mode: `standard`",
        f"- Target pane: `{codex.id}`",
        f"- Notification marker: `{MARKER}`",
        "- Durable anchor: Redmine #9020 journal #46005",
        "- Status: `sent` (reason: `ok`)",
        "- Outcome:",
        f"- Next action owner: `receiver` — {action}",
        "- Command: `` mozyo `x` ``",
        "",
        "Receiver-side contract:",
    ]
    [prompt] = codex.prompts()
    assert prompt.startswith(f"{MARKER} ") and "Redmine #9020 journal #46005" in prompt


@pytest.mark.parametrize(
    "command, flag, value, place",
    [
        ("reply", "--comment-id", "34", "comment=34"),
        ("handoff reply", "--anchor-url", "https://example.test/a?b=1", "anchor=https://example.test/a?b=1"),
    ],
)
def test_asana_replies(mozyo, codex, command, flag, value, place):
    flags = ["--to", "codex", "--source", "asana", "--task", "12", flag, value, "--summary", "-a\rb;"]
    output(mozyo(*command.split(), *flags))
    [prompt] = codex.prompts()
    assert prompt.startswith(f"[mozyo:handoff:source=asana:task=12:{place}:kind=reply:to=codex] -a b; ")
    assert f"Asana task 12 (https://app.asana.com/0/0/12) {place.replace('=', ' ', 1)}" in prompt


@pytest.mark.parametrize(
    "mode, title, submitted",
    [("pending", "pending input", 0), ("queue-enter", "sent (queue-enter, marker observed)", 1)],
)
def test_modes(mozyo, codex, mode, title, submitted):
    record = output(mozyo("reply", *REDMINE.split(), "--mode", mode, "--record-format", "text"))
    assert record.startswith(f"Delivery result — {title}\n") and "{" not in record
    codex.wait_text("journal=46005")
    assert len(codex.prompts()) == submitted


def test_the_first_failed_check_is_the_reason(world, mozyo, claude, codex, practice):
    far, shell = practice("codex", session="other"), world.window("shell", "sh")
    beside = world.tmux("split-window", "-dPF", "#D", "-t", codex.id, "cat")
    queue = "--mode queue-enter"
    for flags, reason, cause, has_anchor, target in [
        (f"{queue} --force --task-id 1", "invalid_args", "--force", False, None),
        ("--task-id 1 --target %99", "invalid_anchor", "--journal", False, None),
        ("--kind custom --target %99", "target_unavailable", "%99", True, None),
        (f"{queue} --target {shell.id}", "invalid_args", "window named codex", True, shell.id),
        (f"{queue} --target {far.id}", "invalid_args", "session", True, far.id),
        (f"{queue} --target {beside}", "invalid_args", "active pane", True, beside),
        (f"--kind custom --target {shell.id}", "target_not_agent", "mozyo status", True, shell.id),
        ("--kind custom", "invalid_args", "--summary", True, codex.id),
        ("--target claude", "invalid_args", "not codex's pane", True, claude.id),
        ("--target other:0.0", "invalid_args", "another session", True, far.id),
    ]:
        done = mozyo("reply", *REDMINE.split(), *flags.split(), "--record-format", "json")
        outcome = json.loads(done.stdout)
        assert cause in refusal(done)
        assert (outcome["status"], outcome["reason"], outcome["target"]) == ("blocked", reason, target)
        assert (bool(outcome["anchor"]), outcome["notification_marker"]) == (has_anchor, None)
    assert all("mozyo:" not in pane.screen() for pane in (claude, codex, far, shell))
    output(mozyo("reply", *REDMINE.split(), "--target", "other:0.0", "--force"))
    assert len(far.prompts()) == 1


def test_a_malformed_id_is_refused_and_a_pasted_one_tidied(mozyo, codex):
    done = mozyo("notify-codex", "--issue", "1] rm", "--journal", "2")
    assert "--issue must be a number" in refusal(done)
    assert done.stdout.startswith("Delivery result — not delivered (invalid_anchor)\n")
    assert "- Target pane: `—`\n" in done.stdout
    output(mozyo("notify-codex-review", "--iss", "#９０２０ ", "--jour=46005"))
    assert [prompt.split()[0] for prompt in codex.prompts()] == [MARKER]


@pytest.mark.parametrize(
    "command, to, kind, said",
    [
        ("notify-codex-review --commit abc123", "codex", "review_request", "commit=abc123"),
        ("notify-claude-review-result --prompt two-findings", "claude", "review_result", "two-findings"),
        ("notify-claude --type design_consultation_result", "claude", "design_consultation_result", ""),
        ("notify-codex --type ping", "codex", "reply", "legacy --type=ping"),
    ],
)
def test_notify(mozyo, claude, codex, command, to, kind, said):
    pane = {"claude": claude, "codex": codex}[to]
    *_, line, last = output(mozyo(*command.split(), "--issue", 1, "--journal", 2)).splitlines()
    assert last == f"notified {to}: journal=2 target={pane.id} read_lines=20"
    assert json.loads(line)["kind"] == kind
    [prompt] = pane.prompts()
    assert f":kind={kind}:to={to}] " in prompt and said in prompt


def test_json_alone_is_only_json(mozyo, codex):
    printed = output(mozyo("notify-codex", "--issue", 1, "--journal", 2, "--record-format", "json"))
    assert json.loads(printed)["target"] == codex.id
