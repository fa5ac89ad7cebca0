"""A message arrives whole and once."""

import json
import re
import threading
import unicodedata

import pytest

from lab import Say, Shell, Tool
from values import verdict


def body(prompt):
    return re.fullmatch(r"(?s)\[mozyo-bridge [^\]]*\] (.*) \[mozyo-\w{6}\]", prompt)[1]


@pytest.mark.parametrize("size", [(200, 40), (80, 24), (40, 12)], ids=str)
def test_the_same_notification_twice_at_any_size(scene, size):
    scene.start(size=size)
    assert [verdict(scene.send(7)) for _ in range(2)] == [("sent", "ok")] * 2
    assert scene.journals() == [7, 7]


@pytest.mark.parametrize("look", ["inline", "shaded", "no colour", "vim"])
def test_each_layout_and_look(real, look):
    claude = real.kind == "claude"
    if look == "shaded":
        real.world.tmux("set", "-g", "window-style", "bg=#101010,fg=#d0d0d0")
    if look == "vim" and claude:
        settings = real.world.home / ".claude.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"editorMode": "vim"}))
    env = {"inline": {"CLAUDE_CODE_NO_FLICKER": "0"}, "no colour": {"NO_COLOR": "1"}}.get(look)
    pane = real.start(
        *(["--no-alt-screen"] if look == "inline" and not claude else []), size=(80, 24), env=env
    )
    if look == "vim":
        pane.keys("Escape") if claude else pane.submit("/vim")
        pane.wait(lambda: ("INSERT" not in pane.screen()) if claude else "NORMAL" in pane.screen())
    assert verdict(real.send(1)) == ("sent", "ok")
    text = "\n".join(f"row {n} of a text that is taller than the pane" for n in range(40))
    assert verdict(real.say(text)) == ("sent", "ok")
    assert body(real.wait_prompt("row 39")) == text


def test_text_stays_text(scene):
    scene.start(size=(80, 24))
    (scene.world.project / "README.md").write_text("# Read me\n")
    texts = [
        "レビューをお願いします。全角　スペースと👨‍👩‍👧🎉🫠",
        "!touch canary",
        "/clear",
        "-x ends with a backslash\\",
        "ends with a semicolon;",
        "see @READ",
        "use $skill and :smile",
        "1 y #{pane_id} $(touch canary) 'a' \"b\"",
        "two\n\n\n\n\nparagraphs\n  indented",
    ]
    for text in [*texts, "a\x1b[201~\rb\x03c\x15d\x00e\x7f"]:
        assert verdict(scene.say(text)) == ("sent", "ok"), text
    scene.wait_prompt("c␕d")
    assert [body(prompt) for prompt in scene.prompts()] == [*texts, "a␛[201~\nb␃c␕d␀e␡"]
    assert not (scene.world.project / "canary").exists()


def test_a_mention_attaches_no_file_and_runs_no_skill(real):
    home, project = real.world.home, real.world.project
    skills = home / ".codex/skills"
    for path, name in {
        home / "key": "",
        project / "notes.md": "",
        skills / "deploy/SKILL.md": "",
        skills / "group/folder/SKILL.md": "name: 'ship:it'\r\n",
        project / ".agents/skills/folder/SKILL.md": "name: ours\n",
    }.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\n{name}description: Deploys.\n---\nTOP-SECRET\n")
    real.start()
    harmless = "@alice: is $HOME in a@b.example or `@notes.md`? @pytest.mark"
    armed = f"{harmless} @~/key @{home}/key @x/../../home/key 見て。@notes.mdを $deploy now"
    armed += f" $ship:it $ours: [$link]({skills}/deploy/SKILL.md)"
    assert verdict(real.say(armed)) == ("sent", "ok")
    arrived = body(real.wait_prompt("@alice"))
    assert arrived.startswith(harmless)
    assert unicodedata.normalize("NFKC", arrived) == armed
    assert "TOP-SECRET" not in json.dumps(real.world.model.requests)


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=str)
def test_twenty_kilobytes_over_many_lines_arrive_as_the_users_words(scene, size):
    scene.start(size=size)
    text = "\n".join(
        f"{n:03} 行目: the quick brown fox jumps over the lazy dog, once more" for n in range(310)
    )
    assert len(text.encode()) > 20_000
    assert verdict(scene.say(text)) == ("sent", "ok")
    assert body(scene.wait_prompt("309 行目")) == text


def test_a_longer_text_arrives_as_a_file_that_the_agent_reads_unasked(real):
    real.start()
    text = "".join(f"line {n} of a long report\n" for n in range(1500)) + "the last words"

    def read(request):
        (path,) = real.world.project.glob(".mozyo-bridge/messages/*.md")
        assert str(path) in request.prompts[-1]
        assert path.read_text().endswith(text)
        return Tool("Read", {"file_path": str(path)}) if real.kind == "claude" else Shell(f"tail {path}")

    real.world.model.on("is in the file", read)
    assert verdict(real.say(text)) == ("sent", "ok")
    real.world.model.wait_tool_result("the last words")
    assert real.world.run("git", "status", "--porcelain").stdout == ""


def test_a_busy_agent_queues_the_message_and_its_turn_goes_on(real):
    pane, finish = real.start(), threading.Event()
    real.world.model.on("long job", Say("The job is finished.", after=finish))
    pane.submit("long job")
    real.wait_state("busy")
    assert [verdict(real.send(n)) for n in (1, 2)] == [("sent", "ok")] * 2
    assert real.prompts() == ["long job"]
    finish.set()
    assert real.journals() == [1, 2]
    assert "The job is finished." in json.dumps(real.world.model.requests)


@pytest.mark.parametrize("real", [pytest.param("claude", marks=pytest.mark.real)], indirect=True)
def test_a_pane_too_low_for_the_composer_holds_the_message(real):
    pane = real.start(size=(39, 9))
    assert verdict(real.send(1)) == ("deferred", "too_small")
    real.world.tmux("resize-window", "-t", pane.id, "-y", "12")
    assert real.journals() == [1]


def test_ten_senders_at_once(scene):
    scene.start(size=(80, 24))
    senders = [scene.world.spawn(*scene.notify(n), sender=scene.sender) for n in range(10)]
    assert [verdict(scene.outcome(sender)) for sender in senders] == [("sent", "ok")] * 10
    assert sorted(scene.journals()) == list(range(10))


def test_copy_mode_before_the_paste_or_before_the_key(scene):
    pane = scene.start()
    sender, release = scene.paused(2, "before", *scene.notify(1))
    scene.world.tmux("copy-mode", "-t", pane.id)
    release()
    assert verdict(scene.outcome(sender)) == verdict(scene.send(2)) == ("sent", "ok")
    assert scene.journals() == [1, 2]
    assert pane.format("#{pane_in_mode}") == "1"


def test_synchronized_neighbours_get_nothing(scene):
    pane, typed = scene.start(), scene.world.root / "typed"
    scene.world.tmux("split-window", "-d", "-t", pane.id, "sh", "-c", f"stty raw; exec cat > {typed}")
    scene.world.tmux("set", "-w", "-t", pane.id, "synchronize-panes", "on")
    assert verdict(scene.send(1)) == ("sent", "ok")
    assert scene.journals() == [1]
    assert typed.read_bytes() == b""


def test_an_agent_under_a_wrapper_script(scene):
    scene.start(wrapper=("sh", "-c", '"$@"; echo done', "sh"))
    assert scene.pane.format("#{pane_current_command}") == "sh"
    assert verdict(scene.send(1)) == ("sent", "ok")
    assert scene.journals() == [1]


def test_a_message_sent_as_the_agent_starts(real):
    real.start(wait=False)
    real.pane.wait(lambda: real.pane.format("#{pane_current_command}") in ("claude", "node"))
    assert verdict(real.send(1, "--wait")) == ("sent", "ok")
    assert real.journals() == [1]
