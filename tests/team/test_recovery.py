"""Clearing a member, and the four levels of recovery on the real agents."""

import json
import os
import signal
from contextlib import asynccontextmanager

import psutil
import pytest

from lab import Pane, Say, World, agents, wait_until
from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.core.team import Handover
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.host.teams import Teams
from mozyo_bridge.relay.project import Project
from mozyo_bridge.team import clearing, members, readings


def test_a_clear_hands_over_the_role_the_task_and_the_shared_memory(world, team):
    team.up("lead", {"name": "coder", "role": "parser work"})
    Tasks(team.store).add(team.root, "Mend the lexer", to="coder")
    team.wait_prompt("coder", "Mend the lexer")
    Project(world.project).create("project")
    noted = world.mozyo("relay", "note", "tabs are eight wide")
    assert noted.returncode == 0, noted.stderr
    assert world.mozyo("team", "clear", "coder").stdout == "coder: cleared, with a hand-over\n"
    handover = team.wait_prompt("coder", "[mozyo:hand-over]")
    assert team.prompts("coder")[-2:] == ["/clear", handover]
    assert all(part in handover for part in ("parser work", "Mend the lexer", "tabs are eight wide"))


@asynccontextmanager
async def reading_of_one(team):
    team.up("a")
    team.wait_prompt("a", "briefing")
    async with open_crew(socket=team.world.socket, home=team.home, summon=False) as crew:
        [stored] = crew.teams.all()
        [reading] = await readings.observe(crew, stored)
        yield crew, stored, reading


@pytest.mark.trio
@pytest.mark.parametrize("intruder", ["message", "task", "draft"])
async def test_what_slips_in_after_the_hand_over_stops_the_clear(team, intruder):
    async with reading_of_one(team) as (crew, stored, reading):

        async def save_handoff(member):
            if intruder == "message":
                await members.tell(crew, member, "[test]", "new work")
            elif intruder == "task":
                tasks = Tasks(crew.store)
                tasks.claim(tasks.add(team.root, "new work", to="a").id, "a")
            else:
                team.pane("a").type("half a thought")
                team.pane("a").wait_text("half a thought")
            return ""

        with pytest.raises(clearing.NotNow, match="other input"):
            await clearing.clear(crew, stored, reading, save_handoff)
    assert not any("/clear" in prompt for prompt in team.prompts("a"))
    assert team.members()["a"].handover is None


def test_a_hand_over_that_a_killed_process_left_is_sent(team):
    team.up("a")
    Teams(team.store).update(team.members()["a"], handover=Handover("1", "where you stood"))
    assert team.wait_prompt("a", "[mozyo:hand-over] where you stood")
    wait_until(lambda: team.members()["a"].handover is None)


@pytest.mark.real
@pytest.mark.parametrize(("kind", "full"), [("claude", 380_000), ("codex", 243_000)])
def test_the_four_levels_keep_the_conversation_and_the_task(kind, full):
    with World(real=True) as world:
        model, store = world.model, Store(Home(world.home / ".mozyo_bridge"))
        settings = world.home / ".claude/settings.json"
        settings.parent.mkdir()
        settings.write_text(json.dumps({"statusLine": {"type": "command", "command": "grep -o session_id"}}))
        file = world.root / "team.toml"
        args = json.dumps(agents.ARGUMENTS[kind] if kind == "claude" else ["-m", "lab-other"])
        file.write_text(
            '[[agent]]\nname = "lead"\nkind = "practice"\n'
            f'[[agent]]\nname = "coder"\nkind = "{kind}"\nargs = {args}\nenv.COLOUR = "blue"\n'
        )

        def coder():
            return members_of(store, world)["coder"]

        def ask(text, answer, **step):
            model.on(text, Say(answer, **step))
            done = world.mozyo("ask", "coder", text, "--timeout", "30")
            assert done.stdout == f"{answer}\n", done.stderr + Pane(world, coder().address.pane).screen()
            return model.wait_prompt(text).thread

        assert world.mozyo("team", "up", file, "--no-attach").returncode == 0
        task = Tasks(store).add(str(world.project), "Mend the lexer", to="coder")
        model.wait_prompt("Mend the lexer")
        if kind == "claude":
            Pane(world, coder().address.pane).wait_text("session_id")

        spent = ask("fill up", "Half of the lexer is done.", tokens=full)
        handover = model.wait_prompt("[mozyo:hand-over]")
        assert handover.thread != spent
        assert "Mend the lexer" in handover.text
        assert "Half of the lexer is done." in handover.text
        assert ask("level 1?", "Here.") == handover.thread

        def crash(address):
            os.kill(address.pid, signal.SIGKILL)

        def close(address):
            world.tmux("kill-window", "-t", address.pane)

        def lose_server(_):
            world.tmux("kill-server")
            wait_until(lambda: Teams(store).all()[0].lost)
            assert "coder: resumed" in world.mozyo("team", "recover").stdout

        for level, mishap in enumerate([crash, close, lose_server], 2):
            mishap(before := coder().address)
            wait_until(lambda before=before: coder().address != before)
            assert ask(f"level {level}?", "Still here.") == handover.thread
            [*_, request] = (
                r for r in model.requests if f"level {level}?" in json.dumps(r) and r.get("tools")
            )
            assert "Half of the lexer is done." in json.dumps(request)
            assert kind == "claude" or request["model"] == "lab-other"
            assert psutil.Process(coder().address.pid).environ()["COLOUR"] == "blue"
            assert Tasks(store).get(task.id).holder == "coder"

        pane = Pane(world, coder().address.pane)
        pane.wait(lambda: '"busy"' not in world.mozyo("team", "status", "--json").stdout)
        pane.submit("/exit")
        pane.wait(lambda: coder().down)
        store.close()


def members_of(store, world):
    return {member.name: member for member in Teams(store).members(str(world.project))}
