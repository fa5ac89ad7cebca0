"""Dispatch and reports, on a team put together by hand so that nothing recovers its members."""

import os
import signal
from contextlib import asynccontextmanager

import pytest
import trio
from msgspec import structs

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Address
from mozyo_bridge.core.task import TaskStatus
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.host.locks import supervisor_lock
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import backlog, dispatch, members, reports

LIMITS = r"""
[[rules]]
state = "rate_limited"
zone = "above"
pattern = '> limit\n.*\Z'
"""


class Office:
    def __init__(self, world, practice, crew):
        self.world, self.practice, self.crew = world, practice, crew
        self.root, self.tasks, self.panes = str(world.project), Tasks(crew.store), {}

    async def hire(self, name, role=""):
        pane = self.panes[name] = self.practice(name)
        self.world.tmux("set", "-p", "-t", pane.id, "@mozyo_member", name)
        self.world.tmux("set", "-t", pane.id, "@mozyo_repo", self.root)
        address = Address.of((await self.crew.roster()).by_id(pane.id))
        self.crew.teams.put_member(Member(self.root, name, "practice", self.root, role, address=address))
        return pane

    def add(self, title, **fields):
        return self.tasks.add(self.root, title, **fields).id

    def member(self, name):
        return members.named(self.crew, self.root, name)

    def acting(self, name):
        self.crew.caller = self.panes[name].id
        return self.crew

    async def wait_told(self, id, name):
        await until(lambda: self.tasks.get(id).told == self.member(name).address)

    @asynccontextmanager
    async def dispatching(self):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(dispatch.run, self.crew, str(self.world.socket))
            yield
            nursery.cancel_scope.cancel()


async def until(condition):
    with trio.fail_after(20):
        while not condition():
            await trio.sleep(0.01)


def markers(pane):
    return [prompt.split()[0] for prompt in pane.prompts()]


@pytest.fixture
async def office(world, practice, monkeypatch):
    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in world.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(world.project)
    monkeypatch.setattr(dispatch, "_CHECK_HOLDERS", 0.1)
    profile = world.home / ".config/mozyo-bridge/agents/practice.toml"
    profile.parent.mkdir(parents=True)
    profile.write_text(LIMITS)
    async with open_crew(socket=world.socket, summon=False) as crew:
        with supervisor_lock(crew.home, str(world.socket)) as lock:
            lock.take()
            crew.teams.put(Team(str(world.project), str(world.socket), "work", conductor="boss"))
            office = Office(world, practice, crew)
            await office.hire("boss")
            await office.hire("太郎", "dev")
            yield office


async def test_the_most_urgent_ready_task_goes_first(office):
    low = office.add("low", priority="P3")
    later, high = office.add("later", priority="P0", after=[low]), office.add("high", priority="P1", to="Dev")
    async with office.dispatching():
        for id in (high, low, later):
            await office.wait_told(id, "太郎")
            await reports.report(office.acting("太郎"), "完了", f"did {id}")
        await office.wait_told(office.add("plan", to="boss"), "boss")
    assert markers(office.panes["太郎"]) == [f"[mozyo:task:{id}]" for id in (high, low, later)]
    assert markers(office.panes["boss"]) == ["[太郎]"] * 3 + ["[mozyo:task:4]"]
    assert office.panes["boss"].prompts()[0].startswith(f"[太郎] Complete: did {high}")
    assert (office.tasks.get(low).status, office.tasks.get(low).detail) == ("done", f"did {low}")


async def test_a_task_waits_for_a_draft_to_end(office):
    office.panes["太郎"].type("half")
    office.panes["太郎"].wait_text("half")
    id = office.add("work")
    async with office.dispatching():
        await office.wait_told(office.add("plan", to="boss"), "boss")
        assert office.tasks.get(id).status == "queued"
        office.panes["太郎"].keys("C-u")
        await office.wait_told(id, "太郎")


async def test_a_supervisor_killed_before_or_after_its_send_tells_once(office):
    id = office.tasks.claim(office.add("work"), "太郎").id
    for _ in range(2):
        async with office.dispatching():
            await office.wait_told(id, "太郎")
        office.tasks.update(id, told=None)
    assert markers(office.panes["太郎"]) == ["[mozyo:task:1]"]


async def test_a_blocked_send_releases_the_task(office):
    id = office.tasks.claim(office.add("work"), "太郎").id
    os.kill(office.member("太郎").address.pid, signal.SIGKILL)
    await office.hire("b")
    async with office.dispatching():
        await office.wait_told(id, "b")
    assert office.crew.outbox.waiting() == []


async def test_a_task_stays_through_a_restart_and_leaves_a_member_that_is_down(office):
    id = office.add("work")
    async with office.dispatching():
        await office.wait_told(id, "太郎")
        await office.hire("b")
        os.kill(office.member("太郎").address.pid, signal.SIGKILL)
        again = await office.hire("太郎")
        await office.wait_told(id, "太郎")
        assert "You were interrupted" in again.prompts()[0]
        office.crew.teams.update(office.member("太郎"), down=True)
        await office.wait_told(id, "b")
        with pytest.raises(MozyoError, match="with b, and not yours"):
            await reports.report(office.acting("太郎"), "Complete", "late", task=id)
        with pytest.raises(MozyoError, match="not yours"):
            await backlog.end(office.acting("太郎"), id, TaskStatus.DONE)
        await reports.report(office.acting("太郎"), "Complete", "late")
        office.crew.teams.remove_member(office.member("b"))
        await until(lambda: office.tasks.get(id).status == "queued")


async def test_a_usage_limit_is_waited_out_unless_another_can_take_over(office):
    id, pane = office.add("work"), office.panes["太郎"]
    async with office.dispatching():
        await office.wait_told(id, "太郎")
        pane.submit("limit")
        await until(lambda: office.tasks.get(id).interrupted)
        pane.submit("over")
        await until(lambda: not office.tasks.get(id).interrupted)
        assert markers(pane) == ["[mozyo:task:1]", "limit", "over", "[mozyo:task:1]"]
        pane.submit("limit")
        await office.hire("b")
        await office.wait_told(id, "b")
        assert [entry.message.label.marker for entry in office.crew.outbox.waiting()] == ["[mozyo:stop:1]"]


async def test_dispatch_ends_with_the_team(office):
    office.crew.teams.put(structs.replace(office.crew.teams.all()[0], up=False))
    id = office.add("work")
    await dispatch.run(office.crew, str(office.world.socket))
    assert office.tasks.get(id).status == "queued"


async def test_cancelling_tells_the_holder(office):
    id = office.tasks.claim(office.add("work"), "太郎").id
    await backlog.end(office.crew, id, TaskStatus.CANCELLED)
    assert markers(office.panes["太郎"]) == ["[mozyo:stop:1]"]
    with pytest.raises(MozyoError, match="no agent or role 'deb'"):
        await backlog.add(office.crew, "work", to="deb")


async def test_the_conductors_own_report_goes_to_the_log(office):
    id = office.tasks.claim(office.add("plan"), "boss").id
    await reports.report(office.acting("boss"), "error", "no time")
    office.crew.log.flush()
    assert [event.next_action for event in office.crew.log.events()] == ["[boss] Error: no time"]
    assert (office.tasks.get(id).status, office.panes["boss"].prompts()) == ("failed", [])


async def test_the_report_command(office):
    id = office.tasks.claim(office.add("work"), "太郎").id

    def report(*args):
        return office.world.mozyo("report", *args, sender=office.panes["太郎"])

    assert "Complete (完了)" in report("finished", "x").stderr
    assert report("--to", "BOSS", "--action", "Review", "/clear it").returncode == 0
    assert report("blocked", "needs", "-x").returncode == 0
    texts = [prompt.rpartition("[mozyo-")[0].strip() for prompt in office.panes["boss"].prompts()]
    assert texts == ["[太郎→boss] Review: /clear it", "[太郎] Blocked: needs -x"]
    assert (office.tasks.get(id).status, office.tasks.get(id).progress) == ("active", "Blocked")
