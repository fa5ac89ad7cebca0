"""A message never touches what a person typed, and never answers a dialog."""

import json

import pytest

from lab import Approval, Question, UsageLimit
from lab.terminal import attached
from values import verdict


def test_a_draft_holds_messages_which_then_go_out_in_order(scene):
    scene.start(size=(80, 24)).paste("please delete the old")
    scene.wait_state("draft")
    assert [verdict(scene.send(n)) for n in (1, 2)] == [("deferred", "draft")] * 2
    assert verdict(scene.send(3, "--no-defer")) == ("blocked", "draft")
    scene.submit_draft("please delete the old")
    scene.wait_prompt("journal=2:")
    assert scene.journals() == [1, 2]


@pytest.mark.parametrize("size", [(80, 24), (40, 12)], ids=str)
@pytest.mark.parametrize(("write", "when"), [(1, "before"), (1, "after"), (2, "before")])
def test_a_draft_typed_during_the_send_is_kept(scene, size, write, when):
    pane = scene.start(size=size)
    sender, release = scene.paused(write, when, *scene.notify(1))
    pane.paste("my 下書き")
    pane.wait_text("下書き")
    release()
    assert verdict(scene.outcome(sender)) == ("deferred", "draft")
    scene.submit_draft("my 下書き")
    assert scene.journals() == [1]


def test_a_key_that_is_not_drawn_yet_stops_the_submit_key(scene):
    pane = scene.start(wrapper=("sh", "-c", '"$@"; echo done', "sh"))
    scene.world.tmux("select-window", "-t", pane.id)
    with attached(scene.world) as person:
        sender, release = scene.paused(1, "submit", *scene.notify(1))
        frozen, before = scene.processes(), pane.format("#{session_activity}")
        for process in frozen:
            process.suspend()
        person.type("q")
        pane.wait(lambda: pane.format("#{session_activity}") != before)
        release()
        pane.wait(lambda: "changed" in scene.answers())
        assert pane.format("#{@mozyo_stamp}") == ""
        for process in frozen:
            process.resume()
        assert scene.outcome(sender)["status"] == "deferred"
        scene.submit_draft("q")
        assert scene.journals() == [1]


def test_keys_for_another_pane_or_for_copy_mode_hold_nothing(scene):
    pane = scene.start()
    with attached(scene.world) as person:
        for number, place in enumerate([scene.sender, pane]):
            scene.world.tmux("select-window", "-t", place.id, ";", "copy-mode", "-t", pane.id)
            sender = scene.world.spawn(*scene.notify(number, "--no-defer"), sender=scene.sender)
            pane.wait(lambda sender=sender: person.type("j") or sender.poll() is not None)
            assert verdict(scene.outcome(sender)) == ("sent", "ok")


def test_a_draft_typed_in_the_middle_of_a_long_text_is_kept(scene):
    pane = scene.start(size=(80, 24))
    text = "\n".join(f"line {n} of many, with 日本語 in it" for n in range(150))
    sender, release = scene.paused(30, "after", "broadcast", text, "--json")
    pane.paste("mine")
    pane.wait_text("mine")
    release()
    assert verdict(scene.outcome(sender)) == ("deferred", "draft")
    scene.submit_draft("mine")
    assert text in scene.wait_prompt("line 149")
    assert len(scene.prompts()) == 2


def test_a_dialog_holds_the_message_until_a_person_answers(scene):
    scene.start(size=(80, 24))
    scene.prepare_dialog()()
    assert verdict(scene.send(1)) == ("deferred", "dialog")
    scene.decline()
    scene.wait_prompt("journal=1:")
    assert scene.journals() == [1]


def test_a_question_is_not_answered(real):
    real.start(size=(80, 24))
    real.prepare_dialog(Question())()
    assert verdict(real.send(1)) == ("deferred", "dialog")
    real.decline()
    assert real.journals() == [1]


@pytest.mark.parametrize("dialog", [Approval(), Question()], ids=["permission", "question"])
@pytest.mark.parametrize(("write", "when"), [(1, "before"), (1, "after"), (2, "before")])
def test_a_dialog_that_opens_during_the_send_is_not_answered(scene, dialog, write, when):
    scene.start(size=(100, 40))
    open_dialog = scene.prepare_dialog(dialog)
    sender, release = scene.paused(write, when, *scene.notify(1))
    open_dialog()
    release()
    # Claude Code keeps a composer that holds text, under the dialog and at the same place.
    queued = [("sent", "ok")] if (scene.kind, write) == ("claude", 2) else []
    assert verdict(scene.outcome(sender)) in [("deferred", "dialog"), *queued]
    scene.decline()
    assert scene.journals() == [1]


def test_a_trust_dialog_is_not_answered(real):
    stranger = real.world.root / "stranger"
    stranger.mkdir()
    real.world.run("git", "init", "-q", stranger)
    arguments = ["--no-daemon"] if real.kind == "codex" else []
    real.pane = real.world.window(real.kind, "env", "-C", stranger, real.kind, *arguments)
    real.wait_state("dialog")
    before = real.pane.screen()
    assert verdict(real.send(1)) == ("deferred", "dialog")
    assert real.pane.screen() == before
    if real.kind == "claude":
        real.pane.keys("Down")
        real.pane.wait_text("❯ Yes")
    real.pane.wait_still(1)
    real.pane.keys("Enter")
    assert real.journals() == [1]


def test_shell_mode_runs_nothing(scene):
    pane = scene.start()
    pane.keys("!")
    scene.wait_state("shell_mode")
    assert verdict(scene.say("; touch canary")) == ("deferred", "shell_mode")
    pane.keys("Escape" if scene.kind == "codex" else "BSpace")
    scene.wait_prompt("touch canary")
    assert not (scene.world.project / "canary").exists()


def test_a_usage_limit_holds_the_message(real):
    real.world.model.on("one more", UsageLimit())
    subscription = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "lab"}
    real.start(env=subscription).submit("one more")
    real.wait_state("rate_limited")
    assert verdict(real.send(1)) == ("deferred", "rate_limited")
    assert real.prompts() == ["one more"]


def test_the_sender_of_a_held_message_is_told_when_its_receiver_dies(world, practice):
    sender, receiver = practice("claude"), practice("codex")
    receiver.type("a draft")
    receiver.wait_text("a draft")
    held = json.loads(world.mozyo("broadcast", "hello", "--json", sender=sender).stdout)
    world.tmux("kill-pane", "-t", receiver.id)
    (notice,) = sender.wait(sender.prompts)
    assert notice.startswith(f"[mozyo:undelivered:id={held['id']}]")
    assert "gone or dead" in notice
