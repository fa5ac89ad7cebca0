"""`mozyo review` through the real `claude -p` and `codex exec`, against a scripted model."""

import json
import signal
import threading

import pytest

from lab import Fail, Structured, World, wait_until

pytestmark = pytest.mark.real


@pytest.fixture
def world(branch):
    with World(real=True) as world:
        yield branch(world)


def claim(line, title, severity="warning"):
    return {"severity": severity, "file": "app.py", "line": line, "title": title, "detail": title}


def script(world, question, subject, step):
    world.model.on(lambda text: f"Question: {question}\n" in text and subject in text[:200], step)


def verdict(world, question, line, word):
    answer = {"verdict": word, "evidence": {"file": "app.py", "line": line, "reason": f"{word} at {line}"}}
    extra = {"same_as": None} if question == "judge" else {}
    script(world, question, f"app.py:{line}\n", Structured(answer | extra))


def test_every_way_a_debate_ends_after_a_failure_and_a_resume(world):
    shared = claim(10, "The token is logged", "critical")
    claude = [shared, claim(40, "Off by one"), claim(100, "Slow loop")]
    codex = [shared, claim(70, "Lock never released"), claim(130, "Vague name", "info")]
    script(world, "review", "Reviewer: claude", Structured({"findings": claude}))
    script(world, "review", "Reviewer: codex", Fail(400))
    failed = world.mozyo("review", "work")
    assert failed.returncode == 3 and "incomplete" in failed.stdout.lower(), failed
    assert "C-1" not in failed.stdout

    script(world, "review", "Reviewer: codex", Structured({"findings": codex}))
    for line, word in {40: "AGREE", 70: "AGREE", 100: "DISAGREE", 130: "DISAGREE"}.items():
        verdict(world, "judge", line, word)
    verdict(world, "defend", 100, "WITHDRAW")
    verdict(world, "defend", 130, "ARGUE")
    done = world.mozyo("review", "work", "--resume", "--fail-on", "critical")
    assert done.returncode == 1, done
    assert sum("Reviewer: claude" in prompt.text for prompt in world.model.prompts) == 1

    asked = len(world.model.requests)
    report = json.loads(world.mozyo("review", "work", "--resume", "--json").stdout)
    assert len(world.model.requests) == asked
    assert [each["agreement"] for each in report["findings"]] == [
        "both",
        "claude_then_codex",
        "codex_then_claude",
    ]
    assert [each["line"] for each in report["withdrawn"]] == [100]
    assert [(each["id"], each["line"]) for each in report["findings"]] == [
        ("C-1", 10),
        ("W-1", 40),
        ("W-2", 70),
    ]
    assert [(each["id"], each["line"]) for each in report["unresolved"]] == [("X-1", 130)]


def test_ctrl_c_leaves_nothing_behind(world):
    shell, never = world.window("shell", "sh"), threading.Event()
    script(world, "review", "", Structured({"findings": []}, after=never))
    before = set(world.processes())
    review = world.spawn("review", "work", sender=shell)
    wait_until(lambda: len(world.model.prompts) >= 2)
    assert len(world.tmux("list-panes", "-a").splitlines()) == 3
    review.send_signal(signal.SIGINT)
    review.communicate(timeout=20)
    never.set()
    assert review.returncode == 130
    wait_until(lambda: set(world.processes()) <= before, explain=world.processes)
    assert world.tmux("list-panes", "-aF", "#{pane_id}") == shell.id
    assert len(world.run("git", "worktree", "list").stdout.splitlines()) == 1
    assert not list(world.root.glob("tmp/mozyo*"))
