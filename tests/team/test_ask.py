"""`mozyo ask`, on agents outside a team. Members are asked in the tests of recovery."""

import json
import threading

import pytest

from lab import Fail, Say, Shell, World


def test_an_agent_without_a_transcript_answers_from_its_screen(world, practice):
    pane, caller = practice("worker"), world.window("me", "cat")
    pane.submit("an earlier prompt")
    done = world.mozyo("ask", "worker", "-", input="/clear 元気? " + "word " * 100, sender=caller)
    assert (done.stdout, done.returncode) == ("* noted\n", 0), done.stderr
    assert pane.prompts()[1].startswith("[mozyo:ask:from=me]")
    done = world.mozyo("ask", "worker", "again", "--json", sender=caller)
    assert json.loads(done.stdout) == {"name": "worker", "answer": "* noted"}


def test_a_question_that_never_went_out_is_withdrawn(world, practice):
    pane = practice("worker")
    pane.type("half a thought")
    pane.wait_text("half a thought")
    done = world.mozyo("ask", pane.id, "hello", "--timeout", "1")
    assert done.returncode
    assert "withdrawn" in done.stderr
    assert world.mozyo("outbox").stdout == "no held messages\n"


def test_a_shell_and_the_caller_itself_are_refused(world, practice):
    pane, shell = practice("worker"), world.window("shell")
    assert "runs no agent" in world.mozyo("ask", shell.id, "touch canary").stderr
    assert "is you" in world.mozyo("ask", "worker", "hello", sender=pane).stderr
    assert pane.prompts() == []


@pytest.mark.real
@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_the_answer_is_that_of_the_questions_own_turn(kind):
    with World(real=True) as world:
        release = threading.Event()
        world.model.on("earlier", Say("The old answer.", after=release))
        world.model.on("sum", Shell("echo 42"), Say("It is 42.\n\n答えは42。"))
        world.model.on("doomed", Fail())
        pane = world.agent(kind)
        pane.submit("earlier")
        world.model.wait_prompt("earlier")
        asking = world.spawn("ask", pane.id, "what is the sum?")
        pane.wait(lambda: "sent" in world.mozyo("log").stdout)
        release.set()
        assert asking.communicate(timeout=30) == ("It is 42.\n\n答えは42。\n", "")
        failed = world.mozyo("ask", pane.id, "doomed")
        assert (failed.stdout, "gave no answer" in failed.stderr) == ("", True)
