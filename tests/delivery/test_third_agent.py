"""Profiles are data: Gemini CLI gets its messages with nothing but `presets/agents/gemini.toml`."""

import json
import re
import threading

import pytest

from lab import Approval, Say, World
from values import verdict

JAPANESE = "\n".join(f"{n} 行目: 認証まわりの変更をレビューしてください。" for n in range(12))
WRAPPING = re.compile(r"^\[mozyo-bridge [^\]]*\] | \[mozyo-\w{6}\]$")


@pytest.fixture
def world():
    with World(real=True) as world:
        yield world


@pytest.mark.real
def test_gemini_gets_each_message_once_and_its_person_is_not_disturbed(world):
    model, sender = world.model, world.window("shell", "cat")
    pane = world.agent("gemini", wait=False, size=(80, 24))
    pane.wait_ready(timeout=60)

    def say(text):
        done = world.mozyo("broadcast", "-", "--json", "--to", "gemini", sender=sender, input=text)
        return verdict(json.loads(done.stdout))

    def wait_answer(text):
        pane.wait_text(text)
        pane.wait_ready()

    world.mozyo("read", pane.id, sender=sender)
    unsent = world.spawn("message", pane.id, "first line\n\nlast line", "--submit-delay", "60", sender=sender)
    pane.wait_text("last line [mozyo-")
    unsent.terminate()
    unsent.communicate()
    pane.wait_text("Type your message")

    model.on(JAPANESE, Say("First answer."))
    assert say(JAPANESE) == ("sent", "ok")
    wait_answer("First answer.")

    finish = threading.Event()
    model.on("my 下書き", Say(after=finish))
    model.on("while busy", Approval())
    pane.type("my 下書き")  # After a paste, a slow Gemini would take the person's Enter for a newline.
    pane.wait_text("下書き")
    assert say("while busy") == ("deferred", "draft")
    pane.keys("Enter")
    pane.wait_text("Queued")
    model.wait_prompt("my 下書き")
    assert len(model.prompts) == 2
    finish.set()

    model.on("after the dialog", Say("Last answer."))
    pane.wait_text("Allow once")
    assert say("after the dialog") == ("deferred", "dialog")
    assert "Allow once" in pane.screen()
    assert not model.tool_results
    pane.keys("Tab", "Escape")  # Our key during a turn must do nothing in a dialog.
    wait_answer("Last answer.")
    assert not (world.project / "approved").exists()

    pane.type("!")
    pane.wait_text("shell mode enabled")
    (world.project / "notes.md").write_text("TOP-SECRET")
    assert say("after shell mode, see @notes.md") == ("deferred", "shell_mode")
    pane.keys("Escape")
    model.wait_prompt("after shell mode")

    assert "TOP-SECRET" not in json.dumps(model.requests)

    received = [WRAPPING.sub("", prompt.text) for prompt in model.prompts]
    last = "after shell mode, see ＠notes.md"
    assert received == [JAPANESE, "my 下書き", "while busy", "after the dialog", last]
