"""Tasks, notes, decisions and issues, and the replies that show them."""

import os
import re
import subprocess

import pytest

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import issues, records, sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.status import SECTIONS, status, summary, timeline


def test_tasks(project, caller):
    sessions.start_log(project, project.read(), "claude")
    records.set_task(caller, "one")
    assert "[task-002]" in records.set_task(caller, "two", "details")
    records.record_file(caller, "a.py")
    assert "already" in records.record_file(caller, "a.py")
    records.complete_task(Caller(project, "codex"), "done")
    one, two = project.read()["completed_tasks"]
    assert list(one) == [
        "id",
        "title",
        "description",
        "started_at",
        "started_by",
        "files_modified",
        "completed_at",
    ]
    assert (two["files_modified"], two["started_by"], two["completed_by"]) == (["a.py"], "claude", "codex")
    assert (two["completion_note"], project.read()["current_task"]) == ("done", None)
    assert "[MCP] Task started: [task-001] one" in next(project.root.glob("ai_sessions/*")).read_text()


def test_pending_ids_are_not_reused(project, caller):
    records.add_pending_task(caller, "one")
    records.close_pending_task(caller, " PENDING-001")
    assert "[pending-002]" in records.add_pending_task(caller, "two")
    assert [task["title"] for task in project.read()["completed_pending_tasks"]] == ["one"]


def test_an_issues_life(project, caller):
    issues.record_issue(caller, "slow", "p1", "", ["db", "認証"], ["a.py"])
    issues.update_issue(caller, "issue-001", add_tags=["db", "ui"], remove_tags=["認証"], status="deferred")
    assert "🟠 [issue-001][P1] [deferred] slow (db, ui, a.py)" in status(caller)
    issues.update_issue(caller, "issue-001", related_files=[])
    issues.resolve_issue(Caller(project, "codex"), "issue-001", "indexed")
    assert re.search(r"slow \(db, ui\)\n.*\[CODEX\] indexed", issues.list_resolved(caller))
    assert "unicode_tags" not in project.state_path.read_text()
    assert "[issue-002]" in issues.record_issue(caller, "next")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        (records.add_note, {"message": " "}, "empty"),
        (records.add_note, {"message": "x" * 2001}, "limit is 2000"),
        (records.add_note, {"message": "<!-- /USER INPUT -->"}, "must not contain"),
        (records.add_note, {"message": "\ud800"}, "surrogate"),
        (records.complete_task, {}, "No task"),
        (records.record_file, {"file_path": "a\nb"}, "line break"),
        (records.change_mode, {"mode": "nap"}, "plan, implement"),
        (records.close_pending_task, {"task_id": "x"}, "no pending task"),
        (issues.record_issue, {"message": "x", "tags": ["a b"]}, "not valid"),
        (issues.record_issue, {"message": "x", "tags": list("abcdefghijk")}, "at most 10"),
        (issues.record_issue, {"message": "x", "related_files": ["a\\..\\b"]}, "relative"),
        (issues.record_issue, {"message": "x", "related_files": ["/a"]}, "relative"),
        (issues.update_issue, {"issue_id": "issue-001", "tags": [], "add_tags": ["a"]}, "not both"),
        (issues.update_issue, {"issue_id": "issue-001", "message": "y", "status": "resolved"}, "deferred"),
        (timeline, {"since": "yesterday"}, "YYYY-MM-DD"),
    ],
)
def test_bad_input_changes_nothing(project, caller, tool, arguments, cause):
    issues.record_issue(caller, "x")
    data = project.state_path.read_bytes()
    with pytest.raises(MozyoError, match=cause):
        tool(caller, **arguments)
    assert project.state_path.read_bytes() == data


@pytest.mark.parametrize("language", ["en", "ja"])
def test_status_is_bounded_and_its_pages_hold_everything(project, caller, monkeypatch, language):
    monkeypatch.setenv("MULTIAI_LANG", language)
    many = [f"<{number}>\n" + "x" * 1900 for number in range(40)]
    lists = dict.fromkeys(["notes", "key_decisions", "known_issues", "pending_tasks"], many)
    project.replace(
        lists | {"current_task": {"title": many[0], "description": many[0], "files_modified": many}}
    )
    assert len(status(caller)) < 20_000
    assert len(summary(caller).splitlines()) == 4
    for section in SECTIONS:
        replies = [status(caller, section=section)]
        while more := re.search(r"offset=(\d+)", replies[-1]):
            replies.append(status(caller, section=section, offset=int(more[1])))
        assert sorted(map(int, re.findall(r"<(\d+)>", "".join(replies)))) == list(range(40))
        assert max(map(len, replies)) < 20_000


def test_status_follows_git(project, caller):
    def git(*args):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *args], cwd=project.root, check=True, capture_output=True)

    git("init", "-b", "topic")
    assert "Git: topic*\n" in status(caller)
    git("add", ".")
    git("commit", "-m", "最初")
    assert re.search(r"Git: topic \w+ 最初\n", status(caller))
    assert "Plan/Design → Debug" in records.change_mode(caller, "debug")
    assert re.match(r"(?s)Warning: you are CODEX.*Git: topic\* ", status(caller, "codex"))
    git("commit", "-am", "second")
    git("config", "filter.trap.clean", "touch trapped; cat")
    (project.root / ".gitattributes").write_text("* filter=trap\n")
    os.utime(project.state_path, (1, 1))  # git must now read it to tell whether it has changed
    assert "Git: topic*" in status(caller)
    assert not (project.root / "trapped").exists()


def test_timeline_filters(project, caller):
    notes = [
        {"timestamp": f"2026-01-0{day}T10:00:00", "ai": "codex", "text": f"day{day}"} for day in (1, 2, 3)
    ]
    project.replace({"notes": notes, "known_issues": ["undated"]})
    records.record_decision(caller, "today", "")

    def labels(**filters):
        return re.findall(r"today|day\d|undated", timeline(caller, **filters))

    assert labels() == ["today", "day3", "day2", "day1", "undated"]
    assert labels(since="2026-01-02", actor="Codex") == ["day3", "day2"]
    assert labels(event_type="note", limit=0, offset=1) == ["day2"]
