"""Runs: in the store, with practice agents and a supervisor, and with the real agents."""

import json
import re
import shlex
from contextlib import suppress

import psutil
import pytest
import trio
from commands.checks import output, refusal

from lab import Shell, World, wait_until
from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pipeline import parse
from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import pipelines, runs

SQUAD = ("conductor", "codegen", "review", "deploy")


@pytest.fixture
async def crew(tmp_path, monkeypatch):
    """A stored team with no panes. Its alerts go to the file `alerts`."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    (tmp_path / "mozyo-bridge").mkdir()
    command = json.dumps(["sh", "-c", 'echo "$1" >> "$0"', str(tmp_path / "alerts")])
    (tmp_path / "mozyo-bridge/config.toml").write_text(f"[alerts]\ncommand = {command}\n")
    async with open_crew(socket=tmp_path / "none", home=tmp_path, summon=False) as crew:
        crew.team, crew.tasks = Team(str(tmp_path), str(tmp_path / "none"), "s"), Tasks(crew.store)
        crew.teams.put(crew.team)
        for name in SQUAD:
            crew.teams.put_member(Member(crew.team.root, f"{name}-1", "practice", "/", role=name))
        yield crew


def start(crew, *steps, actions=()):
    return pipelines.start(crew, crew.team, parse({"step": list(steps)}, "p.toml"), "Title", actions)


def state(crew):
    return pipelines.status(crew, crew.team.root, 1)[0].state


async def until(condition):
    with trio.fail_after(20):
        while not (value := condition()):
            await trio.sleep(0.02)
    return value


async def alerts(tmp_path):
    return await until(lambda: (tmp_path / "alerts").exists() and (tmp_path / "alerts").read_text())


@pytest.mark.parametrize(("preset", "count"), [("review-loop", 2), ("parallel", 4), ("sequential", 4)])
async def test_each_preset_takes_a_squad_to_its_gate(crew, nursery, tmp_path, preset, count):
    run = pipelines.start(crew, crew.team, pipelines.load(preset, crew.team.root), "Add login")
    nursery.start_soon(runs.drive, crew, crew.team.socket, {})
    for _ in range(count):
        task = (await until(lambda: crew.tasks.open(crew.team.root)))[0]
        assert run.branch in task.body or "issue" in task.title
        crew.tasks.finish(task.id, "done", "Fine.")
    assert "`mozyo pipeline approve 1`" in await alerts(tmp_path)
    assert (state(crew), crew.tasks.open(crew.team.root)) == ("waiting", [])


@pytest.mark.parametrize("keys", [{"to": "tester", "text": "Go."}, {"action": "tester"}])
async def test_a_step_that_no_one_can_take_starts_nothing(crew, keys):
    with pytest.raises(MozyoError, match=r"p.toml, step 2 \(b\): .*'tester'"):
        start(crew, {"name": "a", "to": "codegen", "text": "Go."}, {"name": "b", **keys})
    assert pipelines.status(crew, crew.team.root) == crew.tasks.open(crew.team.root) == []


async def test_a_timeout_fails_the_run_and_cancels_its_tasks(crew, nursery, tmp_path):
    step = {"to": "codegen", "text": "Go.", "after": []}
    start(crew, step | {"name": "slow", "timeout_minutes": 0.002}, step | {"name": "other"})
    crew.tasks.claim(1, "codegen-1")
    nursery.start_soon(runs.drive, crew, crew.team.socket, {})
    assert "failed at step slow: it took more than 0.002 min" in await alerts(tmp_path)
    assert [crew.tasks.get(id).status for id in (1, 2)] == ["cancelled", "cancelled"]


async def test_an_action_begins_again_after_a_kill_and_can_send_work_back(crew, nursery):
    rounds = []

    async def check(request):
        rounds.append((request.round, request.text))
        if len(rounds) == 1:
            await trio.sleep_forever()
        return request.round == 2, "Too slow."

    code = {"name": "code", "to": "codegen", "text": "Go."}
    checking = {"name": "check", "action": "check", "back_to": "code", "text": "{{report.code}}"}
    start(crew, code, checking, actions=["check"])
    crew.tasks.claim(1, "codegen-1")
    crew.tasks.finish(1, "done", "one")
    async with trio.open_nursery() as doomed:
        doomed.start_soon(runs.drive, crew, crew.team.socket, {"check": check})
        await until(lambda: rounds)
        doomed.cancel_scope.cancel()
    nursery.start_soon(runs.drive, crew, crew.team.socket, {"check": check})
    (again,) = await until(lambda: crew.tasks.open(crew.team.root))
    assert (again.to, again.body[-9:]) == ("codegen-1", "Too slow.")
    crew.tasks.finish(again.id, "done", "two")
    await until(lambda: state(crew) == "done")
    assert rounds == [(1, "one"), (1, "one"), (2, "two")]


async def test_cancelling_a_run_stops_its_action(crew, nursery):
    began, stopped = trio.Event(), trio.Event()

    async def endless(_):
        try:
            began.set()
            await trio.sleep_forever()
        finally:
            stopped.set()

    start(crew, {"name": "a", "action": "endless"}, actions=["endless"])
    nursery.start_soon(runs.drive, crew, crew.team.socket, {"endless": endless})
    await until(began.is_set)
    assert pipelines.cancel(crew, crew.team.root, 1).state == "cancelled"
    await until(stopped.is_set)


def shown(world):
    return json.loads(output(world.mozyo("pipeline", "status", "1", "--json")))["runs"][0]


def approve_as_a_person(world):
    """In a pane, since the tests themselves may descend from an agent."""
    world.window("person", "sh", "-c", "mozyo pipeline approve; echo exit $?; read _").wait_text("exit 0")


def test_a_run_outlives_its_supervisor_and_waits_for_a_person(world, team):
    team.up("codegen", "review")
    output(world.mozyo("pipeline", "run", "review-loop", "認証 $(touch x)"))
    assert "認証 $(touch x)" in team.wait_prompt("codegen", "[mozyo:task:1]")
    killed = []
    for process in world.processes():
        with suppress(psutil.NoSuchProcess):
            if "supervise" in process.cmdline():
                process.kill()
                killed.append(process)
    assert killed
    wait_until(lambda: not set(killed) & set(world.processes()))
    output(world.mozyo("report", "完了", "Written.", sender=team.pane("codegen")))
    assert "Written." in team.wait_prompt("review", "[mozyo:task:2]")
    output(world.mozyo("report", "Complete", "Good.", sender=team.pane("review")))
    wait_until(lambda: shown(world)["state"] == "waiting")

    assert "only a person" in refusal(world.mozyo("pipeline", "approve", sender=team.pane("review")))
    (world.root / "codex").symlink_to("/bin/sh")
    child = "env -u TMUX_PANE mozyo pipeline approve; read _"
    world.window("agent", world.root / "codex", "-c", child).wait_text("comes from the agent codex")
    approve_as_a_person(world)
    assert shown(world)["state"] == "done"
    assert sum("[mozyo:task:" in prompt for prompt in team.prompts("codegen")) == 1


def test_cancelling_a_run_tells_its_agent_to_stop(world, team):
    team.up("codegen", "review")
    output(world.mozyo("pipeline", "run", "review-loop", "Add login"))
    team.wait_prompt("codegen", "[mozyo:task:1]")
    assert output(world.mozyo("pipeline", "cancel", "1")).startswith("run 1\tcancelled")
    assert team.wait_prompt("codegen", "[mozyo:stop:1]")


@pytest.mark.real
def test_a_mixed_team_fails_review_once_and_stops_at_the_gate():
    def report(status, detail):
        return Shell(shlex.join(["mozyo", "report", status, detail]))

    with World(real=True) as world:
        output(world.mozyo("setup"))
        settings = json.loads((path := world.home / ".claude/settings.json").read_text())
        settings["permissions"]["allow"].append(
            "Bash(mozyo pipeline approve:*)"
        )  # A user who is too generous.
        path.write_text(json.dumps(settings))
        (file := world.root / "team.toml").write_text(
            '[[agent]]\nname = "codegen"\nkind = "claude"\nargs = ["--permission-mode", "manual"]\n'
            '[[agent]]\nname = "review"\nkind = "codex"\n'
        )
        model = world.model
        model.on("step code, round 1", report("Complete", "Wrote the form."))
        model.on("step review, round 1", report("Error", "An empty password is accepted."))
        model.on("step code, round 2", report("Complete", "Empty passwords are refused."))
        model.on("step review, round 2", report("Complete", "Ready to merge."))
        model.on("pass the gate", Shell("mozyo pipeline approve 1"))
        world.mozyo("team", "up", file, "--no-attach").check_returncode()
        output(world.mozyo("pipeline", "run", "review-loop", "Add a login form"))

        model.wait_prompt("step review, round 2", timeout=60)
        wait_until(lambda: shown(world)["state"] == "waiting")
        tasks = [prompt for prompt in model.prompts if re.search(r"\[mozyo:task:\d", prompt.text)]
        assert [task.agent for task in tasks] == ["claude", "codex", "claude", "codex"]
        assert all("feature/run-1-add-a-login-form" in task.text for task in tasks)
        assert "An empty password is accepted." in tasks[2].text
        assert "Empty passwords are refused." in tasks[3].text

        output(world.mozyo("ask", "codegen", "pass the gate"))
        assert model.wait_tool_result("only a person can pass a gate").agent == "claude"
        assert shown(world)["state"] == "waiting"
        approve_as_a_person(world)
        assert shown(world)["state"] == "done"
