"""`task sync`, with the real `gh` and a stand-in for GitHub."""

import os

import pytest

from lab import trackers
from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.task import TaskStatus
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import backlog, sync
from mozyo_bridge.team.github import read_issue

pytestmark = pytest.mark.real


@pytest.fixture
def github(world, monkeypatch):
    world.run("git", "remote", "add", "origin", "https://github.com/lab/work.git").check_returncode()
    with trackers.GitHub(world.root) as server:
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in (world.env | server.env).items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(world.project)
        yield server


@pytest.fixture
async def crew(world, github):
    async with open_crew(socket=world.socket) as crew:
        yield crew


async def changes(crew):
    return [(change.task, change.issue, change.change) for change in await sync.sync(crew)]


async def test_both_ways_and_only_once(world, github, crew):
    github.open_issue("from a stranger")
    github.open_issue("a pull request", labels=["mozyo"], pull_request={})
    github.open_issue("fix\x1b[201~\r!rm", "a\r\nb\x03", ["mozyo", "P1-High", "bug"])
    await backlog.add(crew, "@ours", body=f"uses {trackers.TOKEN}")
    Tasks(crew.store).add(str(world.project), "a step", key="run 1")
    both = await gather([lambda: changes(crew)] * 2)
    assert sorted(both) == [[], [(3, 3, "imported"), (1, 4, "exported")]]
    task = await backlog.show(crew, 3)
    assert task.title.startswith("#3 fix") and task.title.isprintable()
    assert task.body.startswith("a\nb") and "\x03" not in task.body
    assert (task.priority, task.labels) == ("P1", ("bug",))
    assert github.issues[3]["title"] == "@ours"
    assert github.issues[3]["body"].startswith("uses [redacted]")

    await backlog.end(crew, 3, TaskStatus.DONE)
    github.issues[3].update(state="closed", state_reason="not_planned")
    assert sorted(await changes(crew)) == [(1, 4, "task_closed"), (3, 3, "issue_closed")]
    assert (github.issues[2]["state"], (await backlog.show(crew, 1)).status) == ("closed", "cancelled")
    github.issues[2]["state"] = "open"
    assert await changes(crew) == []


async def test_a_transferred_issue_is_not_taken_for_the_one_with_its_new_number(world, github, crew):
    moved, unrelated = github.open_issue("ours", labels=["mozyo"]), github.open_issue("unrelated")
    github.add(1, "said")
    await changes(crew)
    github.transfer(moved, 2)
    issue, comments = await read_issue(str(world.project), 1)
    assert (issue.title, [comment.text for comment in comments]) == ("ours", ["said"])
    await backlog.end(crew, 1, TaskStatus.DONE)
    assert await changes(crew) == [(1, 1, "issue_closed")]
    assert (moved["state"], unrelated["state"]) == ("closed", "open")


async def test_a_renamed_repository_keeps_its_tasks_and_another_does_not(github, crew, monkeypatch):
    issue = github.open_issue("ours", labels=["mozyo"])
    await changes(crew)
    github.rename("lab/renamed")
    assert await changes(crew) == []
    await backlog.end(crew, 1, TaskStatus.DONE)
    assert await changes(crew) == [(1, 1, "issue_closed")]
    github.name, issue["state"] = "lab/unrelated", "open"
    monkeypatch.setenv("GH_REPO", github.name)
    assert await changes(crew) == [(2, 1, "imported")]


async def test_the_project_can_be_named(world, github, crew, monkeypatch):
    await backlog.add(crew, "ours", labels=["x" * 49 + " cut here"])
    monkeypatch.chdir(world.home)
    assert await sync.sync(crew, repo=str(world.project)) == [sync.Change(1, 1, "exported")]
    assert github.issues[0]["labels"][-1] == {"name": "x" * 49}


async def test_more_than_a_page(world, github):
    for number in range(130):
        github.open_issue(f"issue {number}", labels=["agents"])
    assert world.mozyo("task", "sync", "--label", "agents", env=github.env).stdout.count("imported") == 130


@pytest.mark.parametrize("made", [True, False])
async def test_a_request_that_timed_out_makes_no_duplicate(github, crew, monkeypatch, made):
    def time_out(answer):
        if made:
            answer()
            github.issues[0]["labels"] = []
        return 504, {}

    await backlog.add(crew, "ours")
    github.faults += [lambda answer: answer(), time_out]
    with pytest.raises(MozyoError, match="may yet appear"):
        await changes(crew)
    if not made:
        assert await changes(crew) == [(1, None, "unconfirmed")]
    monkeypatch.setattr(sync, "DOUBT", 0)
    assert await changes(crew) == [(1, 1, "exported")]
    assert (await changes(crew), len(github.issues)) == ([], 1)
