"""The queue's rules and its store, and the commands on them with no team up."""

import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.task import Priority, Progress, Task, TaskStatus, may_take, pair
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.tasks import Tasks

NOON = datetime(2030, 1, 15, 12).astimezone()
TEAM = Team("/p", "socket", "session", conductor="boss")
MEMBERS = [
    Member("/p", name, "practice", "/p", role) for name, role in [("boss", ""), ("a", "dev"), ("b", "dev")]
]


@pytest.fixture
def store(tmp_path):
    store = Store(Home(tmp_path))
    yield store
    store.close()


@pytest.fixture
def tasks(store):
    return Tasks(store)


@pytest.mark.parametrize("text", ["P0", "p0", "P0-Critical", " p0-critical ", "Ｐ０"])
def test_priority_spellings(text):
    assert Priority.parse(text) is Priority.P0


@pytest.mark.parametrize("text", ["Error", "ERROR ", "エラー", "ｴﾗｰ"])
def test_status_spellings(text):
    assert Progress.parse(text) is Progress.ERROR


def test_when_each_priority_is_due():
    assert [each.due(NOON) for each in Priority] == [NOON + timedelta(hours=h) for h in (0, 1, 12)] + [None]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([None, "BOSS", "a", "Dev", "nobody"]), max_size=6))
def test_pairs_are_allowed_and_pass_over_no_task(addresses):
    ready = [Task(id, "/p", "work", NOON, to=to) for id, to in enumerate(addresses)]
    takers = {task.id: member for task, member in pair(TEAM, ready, MEMBERS)}
    left = list(MEMBERS)
    for task in ready:
        if member := takers.get(task.id):
            left.remove(member)
            assert member.name != "boss" or task.to == "BOSS"
            assert task.to != "nobody"
        else:
            assert not any(may_take(TEAM, member, task.to) for member in left)


def test_a_task_has_one_holder_and_a_member_one_task(tasks):
    first, second = tasks.add("/p", "one"), tasks.add("/p", "two")
    assert tasks.claim(first.id, "a").holder == "a"
    assert tasks.claim(first.id, "b") is tasks.claim(second.id, "a") is None
    tasks.finish(first.id, TaskStatus.DONE, "fine")
    assert tasks.claim(second.id, "a") == tasks.held_by("/p", "a")
    assert (
        tasks.release(first.id).status is tasks.finish(first.id, TaskStatus.FAILED).status is TaskStatus.DONE
    )


def test_keys_and_a_callers_transaction(store, tasks):
    assert (
        tasks.add("/p", "one", key="k") == tasks.add("/p", "again", key="k") != tasks.add("/q", "x", key="k")
    )
    with pytest.raises(KeyError), store.transaction():
        tasks.add("/p", "undone")
        raise KeyError
    assert [task.title for task in tasks.list("/p")] == ["one"]


def test_a_failure_blocks_the_whole_chain(tasks):
    for after in ([], [1], [2]):
        tasks.add("/p", "step", after=after)
    assert tasks.hindrances(tasks.open("/p")) == {2: "waiting", 3: "waiting"}
    tasks.finish(1, TaskStatus.FAILED)
    assert tasks.hindrances(tasks.open("/p")) == {2: "blocked", 3: "blocked"}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": " \n"}, "no title"),
        ({"priority": "P4"}, "P0-Critical"),
        ({"after": [1]}, "no task 1"),
        ({"after": [10**30]}, "no task"),
        ({"body": "あ" * 100_000}, "256 kB"),
    ],
)
def test_bad_input_adds_nothing(tasks, fields, cause):
    tasks.add("/another", "not ours")
    with pytest.raises(MozyoError, match=cause):
        tasks.add("/p", **{"title": "work"} | fields)
    assert tasks.list("/p") == []


def test_the_commands_need_no_team(world):
    assert world.mozyo("task", "add", "設計\x1b[2J", "--body", "- a\r\n- b", "--label", "x").stdout == "1\n"
    later = world.mozyo("task", "add", "build", "--priority", "p0", "--after", "1", "--json")
    assert json.loads(later.stdout)["status"] == "waiting"
    assert world.mozyo("task", "cancel", "1").stdout == "cancelled: 1\n"
    assert world.mozyo("task", "list").stdout.splitlines()[1:] == [
        "2\tP0\tblocked\toverdue\t-\tbuild",
        "1\tP2\tcancelled\t-\t-\t設計␛[2J",
    ]
    assert "body: - a\n  - b\n" in world.mozyo("task", "show", "1").stdout
    refused = world.mozyo("task", "done", "1")
    assert (refused.returncode, "cancelled already" in refused.stderr) == (2, True)


def test_another_projects_queue_is_named_with_repo(world):
    elsewhere = ("--repo", world.home)
    id = world.mozyo("task", "add", "far away", *elsewhere).stdout.strip()
    assert world.mozyo("task", "done", id).returncode == 2
    assert world.mozyo("task", "done", id, *elsewhere).returncode == 0
    assert [
        task["status"] for task in json.loads(world.mozyo("task", "list", "--json", *elsewhere).stdout)
    ] == ["done"]
