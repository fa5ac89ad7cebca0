"""The two clean-ups."""

import json

import pytest

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.cleanup import cleanup_history, cleanup_sessions


@pytest.fixture
def archive(project):
    with project.edit() as state:
        state["notes"] += [{"timestamp": "", "ai": "claude", "text": text} for text in "abcd"]
    return project.root / "AI_STATE.archive.json"


def texts(holder):
    return "".join(note["text"] for note in holder["notes"])


def test_old_notes_are_added_to_an_archive_as_private_as_the_state(project, archive):
    project.state_path.chmod(0o600)
    assert "4 → 3" in cleanup_history(Caller(project), keep_notes=3)
    cleanup_history(Caller(project), keep_notes=1)
    stored = json.loads(archive.read_bytes())
    assert (texts(stored), texts(project.read())) == ("abc", "d")
    assert list(stored) == ["notes", "completed_tasks", "last_archived"]
    assert archive.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("option", "left"), [({"dry_run": True}, "abcd"), ({"archive": False}, "cd")])
def test_no_archive_is_written_unless_wanted(project, archive, option, left):
    assert "4 → 2" in cleanup_history(Caller(project), keep_notes=2, **option)
    assert (texts(project.read()), archive.exists()) == (left, False)


@pytest.mark.parametrize("damage", [b"", b'{"notes": [', b"[]", b'{"notes": {}}', "{}".encode("utf-16")])
def test_a_damaged_archive_is_never_replaced(project, archive, damage):
    archive.write_bytes(damage)
    with pytest.raises(MozyoError, match="damaged"):
        cleanup_history(Caller(project), keep_notes=1)
    assert (archive.read_bytes(), texts(project.read())) == (damage, "abcd")


def test_the_archive_is_not_written_through_a_link(project, archive, tmp_path_factory):
    archive.symlink_to(target := tmp_path_factory.mktemp("elsewhere") / archive.name)
    with pytest.raises(MozyoError, match="outside"):
        cleanup_history(Caller(project), keep_notes=1)
    assert (target.exists(), texts(project.read())) == (False, "abcd")


def test_only_old_logs_are_deleted(project):
    logs = [f"2026010{day}_000000_{ai}.md" for day in (1, 2, 3) for ai in ("claude", "codex")]
    sessions.restore(project, dict.fromkeys(logs, ""))
    (theirs := project.root / "ai_sessions" / "1_tips_claude.md").touch()
    with pytest.raises(MozyoError, match="at least 1"):
        cleanup_sessions(Caller(project), 0)
    assert logs[0] in cleanup_sessions(Caller(project), 2)
    assert (sessions.names(project), theirs.exists()) == (logs[2:], True)
