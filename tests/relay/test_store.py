"""The state file: its format, its repair, and the cache in front of it."""

import json
import os

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay.records import add_note
from mozyo_bridge.relay.snapshot import encoded, parsed
from mozyo_bridge.relay.state import LISTS, dump, new_note, new_state, repair


def styled(value):
    return json.dumps(value, indent=2, ensure_ascii=False).encode()


def stored(project):
    return json.loads(project.state_path.read_bytes())


def test_a_write_keeps_the_style_unknown_keys_and_the_mode(project, caller):
    assert "handoff_template" not in stored(project)
    old = new_note("codex", "古い") | {"mood": [1, {}]}
    project.state_path.write_bytes(styled({"first": 1.5, **stored(project), "notes": [old]}))
    project.state_path.chmod(0o664)
    for text in ("一", 'two\n"\x1b'):
        add_note(caller, text)
        assert project.state_path.read_bytes() == styled(project.read())
    assert next(iter(stored(project).items())) == ("first", 1.5)
    assert stored(project)["notes"][0] == old
    assert project.state_path.stat().st_mode & 0o777 == 0o664
    assert list(project.root.iterdir()) == [project.state_path]


def test_a_change_with_the_same_size_time_and_inode_is_seen(project, caller):
    add_note(caller, "aaa")
    before = project.state_path.stat()
    project.state_path.write_bytes(project.state_path.read_bytes().replace(b"aaa", b"bbb"))
    os.utime(project.state_path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.read()["notes"][0]["text"] == "bbb"


def test_a_failed_or_idle_edit_writes_nothing(project):
    data = project.state_path.read_bytes()
    with pytest.raises(KeyError), project.edit() as state:
        state["notes"].append(new_note("claude", "x"))
        state["pending_tasks"].append({})
        raise KeyError
    with project.locked(), project.edit():
        pass
    project.create("again")
    assert project.state_path.read_bytes() == data
    assert project.read()["notes"] == project.read()["pending_tasks"] == []


def test_bom_and_crlf_read_as_clean(project, caller):
    add_note(caller, "日本語")
    clean = project.read()
    project.state_path.write_bytes(b"\xef\xbb\xbf" + styled(clean).replace(b"\n", b"\r\n") + b"\r\n")
    assert project.read() == clean
    add_note(caller, "next")
    assert project.state_path.read_bytes() == styled(project.read())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b'{"notes": [{"text": "a', "truncated"),
        ('{"notes": []}'.encode("utf-16"), "UTF-16"),
        ('{"project_name": "予約"}'.encode("cp932"), "not UTF-8"),
        (b"[]", "not a JSON object"),
        (b'{"notes": {"a": 1}}', "`notes` is not a list"),
        (b'{"pending_tasks": [{}, 7]}', "entry 2 of `pending_tasks`"),
        pytest.param(b"[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_damage_is_named_left_alone_and_can_be_replaced(project, caller, data, cause):
    project.state_path.write_bytes(data)
    with pytest.raises(MozyoError, match=cause):
        add_note(caller, "x")
    assert project.state_path.read_bytes() == data
    assert project.replace(new_state("restored")).read_bytes() == data
    assert stored(project)["project_name"] == "restored"


def test_a_link_cannot_lead_a_write_out_of_the_project(project, caller, tmp_path):
    outside = tmp_path / "settings.json"
    outside.write_text("{}")
    project.state_path.unlink()
    project.state_path.symlink_to(outside)
    with pytest.raises(MozyoError, match="link"):
        add_note(caller, "x")
    assert outside.read_text() == "{}"


def test_repair_keeps_what_it_cannot_use():
    issues = ["[P0] old", {"text": 5, "severity": "high", "tags": "one"}]
    state = repair({"mode": "nap", "current_ai": " Codex", "session_count": "4", "known_issues": issues})
    assert (state["mode"], state["invalid_mode"]) == ("implement", "nap")
    assert (state["current_ai"], state["session_count"]) == ("codex", 4)
    old, odd = state["known_issues"]
    assert (old["id"], old["severity"], old["text"]) == ("issue-001", "P0", "[P0] old")
    assert (odd["text"], odd["severity"], odd["invalid_severity"], odd["tags"]) == (
        "5",
        "P2",
        "high",
        ["one"],
    )


KEYS = st.sampled_from([*LISTS, "current_task", "mode", "session_count", "text", "tags", "severity", "id"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_json_is_refused_or_repaired_for_good(raw):
    assert dump(raw) == styled(raw)
    try:
        state = parsed(styled(raw), None).state
    except MozyoError:
        return
    assert parsed(dump(state), None).state == state


@seed(1)
@settings(max_examples=100, deadline=None, database=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 1), st.lists(st.text(max_size=3), max_size=2))))
def test_a_snapshot_built_on_the_last_equals_one_built_afresh(steps):
    snapshot = parsed(b'{"other": {"notes": [1]}}', None)
    for foreign, dropped, texts in steps:
        state = snapshot.draft()
        state["notes"] = state["notes"][dropped:] + [new_note("codex", text) for text in texts]
        snapshot = parsed(styled(state), snapshot) if foreign else encoded(state, snapshot)
        assert (snapshot.data, snapshot.state) == (styled(state), state)
