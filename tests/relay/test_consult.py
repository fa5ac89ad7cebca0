"""Consults, discussions, reviews and cli_config.json, with a script in place of each agent."""

import json
import os
import sys
from contextlib import closing

import pytest
import trio

from lab import World
from lab.steps import Say
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import trust
from mozyo_bridge.host.git import Git
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.relay.agents import installed, setup_cli
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.consult import consult, discuss, request_review
from mozyo_bridge.relay.jobs import Board
from mozyo_bridge.relay.project import Project

ECHO = f"""#!{sys.executable} -S
import json, sys
print(json.dumps({{"type": "result", "result": " ".join(sys.argv) + "\\n" + sys.stdin.read()}}))
"""


def enter(world, patch):
    patch.setattr(os, "environ", world.env | {"MULTIAI_LANG": "en"})
    project = Project(world.project)
    project.create("shop")
    return Caller(project, "claude")


def install(path, source=ECHO):
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
    path.chmod(0o755)


@pytest.fixture
def asker(world, monkeypatch):
    for name in ("claude", "codex"):
        install(world.bin / name)
    with monkeypatch.context() as patch:
        yield enter(world, patch)


def notes(asker):
    return asker.project.read()["notes"]


def commit(world, **contents):
    for name, text in contents.items():
        (world.project / name).write_text(text)
    world.run("git", "add", *contents)
    world.run(
        "git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-mt"
    ).check_returncode()


async def test_a_consult_carries_the_context_and_is_saved(asker):
    with asker.project.edit() as state:
        state["key_decisions"].append({"title": "Use SQLite", "content": "small"})
    assert "Use SQLite: small" in await consult(asker, " Codex", "なぜ {x}?")
    await consult(asker, "codex", "unsaved", save_result=False)
    [note] = notes(asker)
    assert (note["ai"], note["text"]) == ("claude", "[Consulted CODEX] なぜ {x}?")
    assert note["consult"]["response"].endswith("なぜ {x}?")


async def test_a_failure_is_not_saved_as_an_answer(asker, world):
    install(world.bin / "codex", "#!/bin/sh\necho no login >&2; exit 3")
    with pytest.raises(MozyoError, match="exit 3: no login"):
        await consult(asker, "codex", "why?")
    assert not notes(asker)


async def test_an_answer_that_cannot_be_saved_is_still_returned(asker, world):
    install(world.bin / "codex", ECHO + "open('AI_STATE.json', 'w').write('{')")
    reply = await consult(asker, "codex", "why?")
    assert "could not be saved" in reply
    assert reply.endswith("why?")


async def test_a_discussion_alternates_unless_one_agent_is_missing(asker, world):
    await discuss(asker, "codex", "tabs", rounds=3)
    (world.bin / "claude").unlink()
    assert "CLAUDE is not installed" in await discuss(asker, "codex", "tabs")
    pair, alone = (note["discuss"]["history"] for note in notes(asker))
    assert [turn["speaker"] for turn in pair + alone] == ["CODEX", "CLAUDE", "CODEX", "CODEX", "CODEX"]
    assert pair[0]["text"] in pair[1]["text"]


async def test_a_broken_off_discussion_fails_and_keeps_its_rounds(asker, world):
    install(world.bin / "claude", "#!/bin/sh\nexit 1")
    with pytest.raises(MozyoError, match="stopped in round 2"):
        await discuss(asker, "codex", "tabs")
    assert notes(asker)[0]["discuss"]["rounds"] == 1


async def test_a_review_carries_the_branch_and_says_what_was_cut(asker, world):
    commit(world, old="on main\n", edited="before\n")
    world.run("git", "switch", "-c", "topic")
    commit(world, committed="on the branch\n")
    for name, text in {"edited": "after\n", "-新規 *": "new\n", "huge": "line\n" * 40_000}.items():
        (world.project / name).write_text(text)
    reply = await request_review(asker, "codex", ["speed", "safety"])
    assert all(part in reply for part in ("+on the branch", "+after", "+new", "speed・safety", "(1): huge"))
    assert not any(part in reply for part in ("on main", "AI_STATE"))
    narrowed = await request_review(asker, "codex", scope="edited")
    assert "+after" in narrowed
    assert "+new" not in narrowed


async def test_a_review_without_commits_or_without_git(asker, world):
    assert "git shows no changes" in await request_review(asker, "codex")
    (world.project / "first").write_text("staged\n")
    world.run("git", "add", "first")
    assert "+staged" in await request_review(asker, "codex")
    (world.project / ".git").rename(world.root / "moved")
    assert "not a git repository" in await request_review(asker, "codex")


async def test_git_runs_no_program_that_the_repository_names(asker, world):
    commit(world, file="before\n", same="same\n", **{".gitattributes": "* diff=own filter=own\n"})
    (world.project / "file").write_text("after!\n")
    os.utime(world.project / "same", (1, 1))
    install(hook := world.project / ".git/hooks/post-index-change", f"#!/bin/sh\ntouch {world.root}/ran")
    for key in ("core.fsmonitor", "diff.external", "diff.own.textconv", "filter.own.clean"):
        world.run("git", "config", key, hook)
    world.run("git", "config", "filter.own.required", "true")
    assert "+after!" in (await (await Git.open(world.project)).changes(10_000)).text
    assert not (world.root / "ran").exists()


async def test_a_program_in_the_config_runs_only_while_its_content_is_trusted(asker, world):
    install(own := world.project / "tools/codex")
    assert "mozyo trust" in setup_cli(asker, "codex", "tools/codex")
    reply = await consult(asker, "codex", "why?")
    assert "mozyo trust" in reply
    assert f"{world.bin}/codex exec" in reply
    with closing(Store(Home())) as store:
        trust.grant(store, *trust.guarded_files(world.project))
    assert f"{own} exec" in await consult(asker, "codex", "why?")
    setup_cli(asker, "codex", "tools/codex", args_after=["--sandbox", "danger-full-access"])
    assert "danger" not in await consult(asker, "codex", "why?")


@pytest.mark.parametrize(
    "options",
    [["--dangerously-skip-permissions"], ["--model", "--settings=x"], ["--model", "m", "mcp"], ["--model"]],
)
def test_anything_beyond_a_model_needs_trust(asker, options):
    assert "mozyo trust" in setup_cli(asker, "claude", "claude", args_after=options)


def test_the_home_folder_is_no_way_around_trust(asker, world):
    install(own := world.project / "claude")
    at_home = Caller(Project(world.home))
    setup_cli(at_home, "claude", str(own))
    assert installed(at_home.project, "claude") == str(world.bin / "claude")


async def test_a_model_needs_no_trust_and_the_defaults_are_kept(asker, world):
    config = world.project / "cli_config.json"
    config.write_bytes(b'\xef\xbb\xbf{\r\n"mine": 1}')
    assert "trust" not in setup_cli(asker, "claude", "claude", args_after=["--model", "opus[1m]"])
    entry = {"command": "claude", "args_before": ["-p"], "args_after": ["--model", "opus[1m]"]}
    assert json.loads(config.read_text()) == {"mine": 1, "claude": entry}
    assert "--model opus[1m]" in await consult(asker, "claude", "why?")


@pytest.mark.parametrize("text", ["{", "[]", '{"codex": {"args_after": "-x"}}'])
async def test_a_broken_config_is_named(asker, world, text):
    (world.project / "cli_config.json").write_text(text)
    with pytest.raises(MozyoError, match=r"cli_config\.json"):
        await consult(asker, "codex", "why?")


@pytest.mark.real
async def test_the_real_agents_discuss_in_a_job(monkeypatch):
    with World(real=True) as world, monkeypatch.context() as patch:
        asker, board = enter(world, patch), Board(Home())
        setup_cli(asker, "claude", "claude")
        setup_cli(asker, "codex", "codex", args_after=["-m", "chosen-model"])
        world.model.on("tabs", Say("Spaces."))
        world.model.on("Spaces.", Say("Agreed."))
        with trio.fail_after(30):
            async with board.running():
                await board.discuss_async(asker, "codex", "tabs")
                await board.wait_finished(id := board.newest(1)[0].id)
                assert (await board.ai_job_status(id)).endswith("[CODEX]\nSpaces.\n\n[CLAUDE]\nAgreed.")
        assert world.model.requests[0]["model"] == "chosen-model"
        assert notes(asker)[0]["discuss"]["rounds"] == 2
