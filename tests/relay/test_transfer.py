"""Export, import and merge."""

import hashlib
import json
from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.cleanup import cleanup_history
from mozyo_bridge.relay.issues import record_issue, resolve_issue
from mozyo_bridge.relay.merge import merge
from mozyo_bridge.relay.records import add_note, set_task
from mozyo_bridge.relay.state import LISTS, repair
from mozyo_bridge.relay.transfer import checksum, export_state, import_state


@pytest.fixture
def export(project):
    add_note(Caller(project), "最初")
    record_issue(Caller(project), "broken")
    export_state(Caller(project), str(path := project.root / "out" / "export.json"))
    return path


def texts(project):
    return [note["text"] for note in project.read()["notes"]]


def test_the_checksum_is_of_sorted_one_line_json():
    expected = hashlib.sha256('{"a": [1, "あ"], "b": null}'.encode()).hexdigest()
    assert checksum({"b": None, "checksum": "x", "a": [1, "あ"]}) == expected


def test_an_export_overwrites_nothing_and_is_as_private_as_the_state(project, export):
    project.state_path.chmod(0o600)
    for path in (project.state_path, export):
        with pytest.raises(MozyoError, match="already exists"):
            export_state(Caller(project), str(path))
    for _ in range(3):
        export_state(Caller(project))
    assert [path.stat().st_mode & 0o777 for path in project.root.glob("AI_STATE_backup_*")] == [0o600] * 3
    assert texts(project) == ["最初"]


def test_an_export_follows_no_link_out(project, tmp_path_factory):
    (project.root / "backups").symlink_to(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(MozyoError, match="outside"):
        export_state(Caller(project), str(project.root / "backups" / "a.json"))


def test_the_cli_settings_are_exported_only_on_request(project):
    (project.root / "cli_config.json").write_text('{"codex": {}}')
    export_state(Caller(project), str(plain := project.root / "plain.json"))
    export_state(Caller(project), str(whole := project.root / "whole.json"), True, False)
    head = ["export_version", "exported_at", "source_project", "state"]
    assert list(json.loads(plain.read_bytes())) == [*head, "checksum"]
    assert list(json.loads(whole.read_bytes())) == [*head, "sessions", "cli_config", "checksum"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("最初", "最後"), "does not match"),
        (lambda text: text.replace('"checksum"', '"sum"'), "no checksum"),
        (lambda text: text[:200], "not a JSON object"),
        (lambda text: '{"project_name": "x", "notes": 3}', "not a list"),
    ],
)
def test_a_bad_export_changes_nothing(project, export, change, cause):
    export.write_text(change(export.read_text()))
    with pytest.raises(MozyoError, match=cause):
        import_state(Caller(project), str(export), "replace")
    assert texts(project) == ["最初"]


def test_a_replacement_can_be_undone(project, export):
    export.write_bytes(b"\xef\xbb\xbf" + export.read_bytes().replace(b"\n", b"\r\n"))
    add_note(Caller(project), "later")
    assert "matches" in import_state(Caller(project), str(export))
    import_state(Caller(project), str(export), "replace")
    assert texts(project) == ["最初"]
    [backup] = project.root.glob("AI_STATE_before_import_*.json")
    import_state(Caller(project), str(backup), "replace")
    assert texts(project) == ["最初", "later"]


@pytest.mark.parametrize("damage", [None, b"", b'{"notes": [', "{}".encode("utf-16")])
def test_import_restores_a_damaged_or_missing_state(project, export, damage):
    project.state_path.unlink()
    if damage is not None:
        project.state_path.write_bytes(damage)
    import_state(Caller(project), str(export), "replace", backup=False)
    assert texts(project) == ["最初"]
    assert [path.read_bytes() for path in project.root.glob("*.bak.*")] == [damage] * (damage is not None)


def test_imported_logs_are_only_new_file_names(project, export):
    name = "20260101_000000_codex.md"
    for text in ("first", "second"):
        data = json.loads(export.read_bytes()) | {"sessions": {name: text, f"../{name}": text, "a.sh": text}}
        export.write_text(json.dumps(data | {"checksum": checksum(data)}))
        import_state(Caller(project), str(export), "merge")
    assert sessions.collect(project) == {name: "first"}
    assert [path.name for path in project.root.rglob("*.md")] + list(project.root.rglob("*.sh")) == [name]


def test_merge_revives_nothing_that_was_resolved_or_archived(project, export):
    resolve_issue(Caller(project), "issue-001")
    add_note(Caller(project), "later")
    cleanup_history(Caller(project), keep_notes=1)
    before = project.state_path.read_bytes()
    import_state(Caller(project), str(export), "merge")
    assert project.state_path.read_bytes() == before


def test_merge_follows_a_copy_that_has_moved_on(project):
    set_task(Caller(project), "one")
    ours = deepcopy(project.read())
    set_task(Caller(project), "two")
    merge(ours, deepcopy(project.read()))
    assert ours == project.read() | {"last_updated": ours["last_updated"]}


def test_merge_keeps_both_sides_of_a_clash():
    ours = repair({"current_task": {"id": "task-001", "title": "a"}, "known_issues": ["a", "same"]})
    issues = ["b", {"id": "issue-002", "text": "same", "severity": "P0"}]
    merge(ours, repair({"current_task": {"id": "task-001", "title": "b"}, "known_issues": issues}))
    _, same, new = ours["known_issues"]
    assert (new["id"], new["original_id"], new["text"]) == ("issue-003", "issue-001", "b")
    assert (same["severity"], same["merged_values"]) == ("P2", [{"severity": "P0"}])
    assert [(task["id"], task["title"]) for task in ours["pending_tasks"]] == [("pending-001", "b")]


KINDS = {
    "task": ("current_task", "completed_tasks"),
    "pending": ("pending_tasks", "completed_pending_tasks"),
    "issue": ("known_issues", "resolved_issues"),
}


@st.composite
def states(draw):
    few = st.sampled_from("ab")
    note = st.fixed_dictionaries({"timestamp": few, "text": few})
    state = {key: draw(st.lists(note, max_size=3)) for key in ("notes", "key_decisions")}
    for kind, (live, done) in KINDS.items():
        records = [
            {"id": f"{kind}-00{number}", "title": kind + draw(few), "extra": draw(few)}
            for number in range(1, draw(st.integers(1, 4)))
        ]
        count = draw(st.integers(0, 1 if kind == "task" else 3))
        records = draw(st.permutations(records))
        state[live], state[done] = records[:count], records[count:]
    return repair(state | {"current_task": next(iter(state["current_task"]), None)})


def numbered(state):
    return [each for key in LISTS for each in state[key] if "id" in each] + [
        *filter(None, [state["current_task"]])
    ]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(states(), states())
def test_merge_loses_nothing_and_is_idempotent(ours, theirs):
    merge(once := deepcopy(ours), deepcopy(theirs))
    merge(twice := repair(deepcopy(once)), deepcopy(theirs))
    assert twice == once
    merged = numbered(once)
    assert len({each["id"] for each in merged}) == len(merged)
    kept = {
        (each.get("original_id", each["id"]), each["title"], version["extra"])
        for each in merged
        for version in (each, *each.get("merged_values", ()))
    }
    for side in (ours, theirs):
        assert {(each["id"], each["title"], each["extra"]) for each in numbered(side)} <= kept
        for key in ("notes", "key_decisions"):
            assert all(once[key].count(note) >= side[key].count(note) for note in side[key])
