"""HANDOFF.md, the session logs and the wake-up."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.document import render
from mozyo_bridge.relay.handover import checkpoint, generate_handoff, set_handoff_template
from mozyo_bridge.relay.records import add_note, add_pending_task
from mozyo_bridge.relay.state import repair


def headings(text):
    return [line[3:] for line in text.splitlines() if line.startswith("## ")]


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


async def test_a_checkpoint_notes_hands_over_and_then_wakes(project):
    document, woken = project.root / "HANDOFF.md", []

    async def wake(agent, text):
        woken.append((agent, text, project.read()["current_ai"]))
        return "woke it"

    sessions.start_log(project, project.read(), "claude")
    add_pending_task(Caller(project), "Load test")
    reply = await checkpoint(Caller(project, "claude", wake), "half\ndone")
    [(agent, text, current)] = woken
    assert (agent, current, project.read()["session_count"]) == ("codex", "codex", 2)
    assert all(word in text for word in ("HANDOFF.md", "collab_status", str(project.root)))
    assert reply.endswith("\nwoke it")
    for part in ("half\n  done", "**Session:** #1", "- [ ] `pending-001` <!-- USER INPUT -->Load test"):
        assert part in document.read_text()
    old, new = (sessions.collect(project)[sessions.names(project, ai)[0]] for ai in ("claude", "codex"))
    assert "Note: half done\n" in old
    assert old.endswith("Checkpoint/Handoff: CLAUDE → CODEX\n")
    assert new.startswith("# セッションログ: CODEX\n")


async def test_the_sender_is_the_caller_whoever_is_current(project):
    assert "CODEX → CLAUDE" in await checkpoint(Caller(project, "codex"), "mine")
    assert project.read()["notes"][0]["ai"] == "codex"


async def test_a_failed_wake_does_not_hide_the_handoff(project):
    async def wake(agent, text):
        raise RuntimeError("no tmux")

    reply = await generate_handoff(Caller(project, wake=wake), " Codex")
    assert "CLAUDE → CODEX" in reply
    assert "no tmux" in reply
    assert project.read()["current_ai"] == "codex"


async def test_a_dry_run_changes_and_wakes_nothing(project):
    before = contents(project.root)
    reply = json.loads(await checkpoint(Caller(project, wake=pytest.fail), "trial", dry_run=True))
    assert (reply["dry_run"], reply["from_ai"], reply["target_ai"]) == (True, "claude", "codex")
    assert "trial" in reply["preview"]
    assert (contents(project.root), project.read()["notes"]) == (before, [])


@pytest.mark.parametrize(("message", "to_ai"), [(" ", ""), ("x" * 2001, ""), ("fine", "gemini")])
async def test_bad_input_changes_nothing(project, message, to_ai):
    before = contents(project.root)
    with pytest.raises(MozyoError):
        await checkpoint(Caller(project), message, to_ai)
    assert contents(project.root) == before


@pytest.mark.parametrize(
    ("preset", "language", "count", "heading"),
    [
        ("full", "en", 8, "Completed Pending Tasks (latest 5)"),
        ("minimal", "ja", 4, "既知の問題・注意点"),
        ("review", "ja", 9, "📋 レビューポイント"),
        ("debug", "en", 9, "🐛 Debug Information"),
    ],
)
def test_templates(project, monkeypatch, preset, language, count, heading):
    monkeypatch.setenv("MULTIAI_LANG", language)
    for number in range(12):
        add_note(Caller(project), f"note {number}")
    set_handoff_template(Caller(project), preset)
    text = render(project.read(), project.root, "claude", "codex")
    assert (len(headings(text)), headings(text)[-2]) == (count, heading)
    assert text.count("-->note ") == (3 if preset == "minimal" else 10)


def outline(text, root):
    task = dict.fromkeys(("id", "title", "description", "started_by"), text) | {"files_modified": [text]}
    state = {
        "project_name": text,
        "handoff_template": "debug",
        "current_task": task,
        "pending_tasks": [dict(task)],
        "completed_tasks": [dict(task)],
        "notes": [{"text": text, "ai": text, "timestamp": text}],
        "key_decisions": [{"title": text, "content": text}],
        "known_issues": [{"id": text, "text": text, "tags": [text]}],
    }
    document = render(repair(state), root, "claude", "codex")
    html = MarkdownIt().render(document)
    return [html.count(f"<h{level}>") for level in (1, 2, 3)], document.count("<!--"), len(headings(document))


PIECES = ["\n", "\n\n", "\r", "\u2028", "\u200b", " ", "\t", "a", "#", "## ", "---", "-", "=", "```", "~~~"]
PIECES += ["> ", "- ", "1. ", "<!-- /USER INPUT -->", "<!--", "<h2>", "<pre>", "<?", "\\"]


def test_no_text_changes_the_outline(project):
    @settings(max_examples=200, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
    def check(text):
        assert outline(text, project.root) == plain

    plain = outline("plain", project.root)
    check()


@pytest.mark.parametrize("target", ["../elsewhere/HANDOFF.md", "config"])
async def test_the_document_is_not_written_through_a_link(project, target):
    (project.root / "HANDOFF.md").symlink_to(target)
    with pytest.raises(MozyoError, match="link"):
        await checkpoint(Caller(project), "done")
    assert not (project.root / target).exists()
    assert project.read()["current_ai"] == "claude"


async def test_logs_are_not_written_through_a_link(project, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    (project.root / "ai_sessions").symlink_to(elsewhere)
    assert "CLAUDE → CODEX" in await generate_handoff(Caller(project), "codex")
    assert not list(elsewhere.iterdir())
