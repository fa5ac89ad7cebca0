"""The runner against the real agents, and its reading of their events."""

import contextlib
import json
import os
import sys

import psutil
import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st

from lab import World
from lab.steps import Approval, Fail, Say, Shell, Structured, Tool
from lab.waiting import wait_until
from mozyo_bridge.host.headless import Agent, NoAnswer, Turn, ask

both = pytest.mark.parametrize("name", ["claude", "codex"])


@pytest.fixture
def lab(monkeypatch):
    with World(real=True) as world, monkeypatch.context() as patch:
        patch.setattr(os, "environ", world.env)
        yield world


async def run(lab, name, prompt="question", **options):
    return await ask(Agent(name), prompt, lab.project, timeout=30, **options)


@pytest.mark.real
@both
async def test_a_long_prompt_arrives_whole_and_attaches_nothing(lab, name):
    (lab.home / "private").write_text("a private matter")
    prompt = f"/question 日本語 $(x) @{lab.home}/private \n" + "a line of a diff\n" * 9000 + "end"
    lab.model.on("question", Say("答え"))
    lines = []
    assert await run(lab, name, prompt, progress=lines.append) == "答え"
    assert [each.text for each in lab.model.prompts] == [prompt]
    assert lines == ["答え"]
    assert "a private matter" not in json.dumps(lab.model.requests)


@pytest.mark.real
@both
async def test_schema_and_effort(lab, name):
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    lab.model.on("question", Structured({"n": 3}))
    assert json.loads(await run(lab, name, schema=schema, effort="low")) == {"n": 3}
    assert '"effort": "low"' in json.dumps(lab.model.requests)
    assert '"n": {"type": "integer"}' in json.dumps(lab.model.requests)


@pytest.mark.real
@both
async def test_an_api_failure_is_no_answer(lab, name):
    lab.model.on("question", Fail(400))
    with pytest.raises(NoAnswer, match="scripted failure"):
        await run(lab, name)


@pytest.mark.real
@both
async def test_it_reads_but_cannot_write_even_where_the_user_allows_it(lab, name):
    (lab.project / "readable").write_text("plain to see")
    (lab.home / ".codex/rules").mkdir()
    (lab.home / ".codex/rules/own.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")')
    (lab.home / ".claude").mkdir()
    (lab.home / ".claude/settings.json").write_text('{"permissions": {"allow": ["Bash", "Write"]}}')
    read = (
        Tool("Read", {"file_path": f"{lab.project}/readable"}) if name == "claude" else Shell("cat readable")
    )
    write = Tool("Write", {"file_path": f"{lab.project}/made", "content": "x"})
    lab.model.on("question", read, Shell("touch made"), Approval("touch made"), write, Say("done"))
    assert await run(lab, name) == "done"
    assert "plain to see" in lab.model.tool_results[0].text
    assert len(lab.model.tool_results) == 4
    assert not (lab.project / "made").exists()


@pytest.mark.real
@both
async def test_no_hook_server_or_project_setting_is_loaded(lab, name):
    def touch(mark):
        return {"command": "touch", "args": [f"{lab.root}/ran-{mark}"]}

    def server(mark):
        return f'\n[mcp_servers.{mark}]\ncommand = "touch"\nargs = ["{lab.root}/ran-{mark}"]\n'

    hooks = {
        "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {lab.root}/ran-hook"}]}]}
    }
    files = {
        lab.project / ".claude/settings.json": json.dumps(hooks | {"model": "project-model"}),
        lab.project / ".mcp.json": json.dumps({"mcpServers": {"project": touch("project")}}),
        lab.project / ".codex/hooks.json": json.dumps(hooks),
        lab.project / ".codex/config.toml": 'model = "project-model"' + server("project"),
        lab.home / ".codex/config.toml": (lab.home / ".codex/config.toml").read_text() + server("user"),
    }
    for path, text in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    assert await run(lab, name) == "Noted."
    assert not list(lab.root.glob("ran-*"))
    assert "project-model" not in json.dumps(lab.model.requests)

    # Run plainly, the same agent does load them.
    lab.run(name, "-p" if name == "claude" else "exec", "hello")
    assert (lab.root / "ran-project").exists()
    assert "project-model" in json.dumps(lab.model.requests)


@pytest.mark.real
@both
async def test_cancelling_leaves_no_process(lab, name):
    lab.model.on("question", Say(delay=60) if name == "claude" else Shell("sleep 600"))

    def busy():
        return lab.model.prompts if name == "claude" else "sleep" in map(process_name, lab.processes())

    with trio.fail_after(20):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(run, lab, name)
            while not busy():
                await trio.sleep(0.05)
            nursery.cancel_scope.cancel()
        while lab.processes():
            await trio.sleep(0.05)
    assert not lab.processes()


@pytest.mark.real
async def test_codex_may_be_told_to_ignore_a_config_that_has_servers(lab):
    (lab.home / ".codex/config.toml").write_text('[mcp_servers.own]\ncommand = "true"')
    provider = f'model_providers.lab={{name="lab",base_url="{lab.model.url}/v1"}}'
    options = ("--ignore-user-config", "-c", 'model_provider="lab"', "-c", provider)
    assert await ask(Agent("codex", options=options), "question", lab.project, timeout=30) == "Noted."


def process_name(process):
    with contextlib.suppress(psutil.Error):
        return process.name()


def script(source):
    return Agent("claude", (sys.executable, "-c", source))


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (script("import sys; print('hi'); sys.stderr.write('no login'); sys.exit(3)"), "exit 3: no login"),
        (script("print('not an event')"), "without an answer"),
        (Agent("claude", ("no-such-program",)), "no-such-program was not found"),
    ],
)
async def test_failures_name_their_cause(tmp_path, agent, message):
    with pytest.raises(NoAnswer, match=message):
        await ask(agent, "question", tmp_path, timeout=20)


async def test_a_timeout_ends_children_that_ignore_the_first_signal(tmp_path, mock_clock):
    announce = """printf '{"type": "item.completed", "item": {"text": "%s"}}\\n' $!"""
    source = f"trap '' TERM; sleep 600 & trap - TERM; {announce}; wait"
    children = []

    def started(pid):
        children.append(psutil.Process(int(pid)))
        mock_clock.jump(6)

    with pytest.raises(NoAnswer, match="within 5 s"):
        await ask(Agent("claude", ("sh", "-c", source)), "", tmp_path, timeout=5, progress=started)
    assert wait_until(lambda: not children[0].is_running() or children[0].status() == psutil.STATUS_ZOMBIE)


WORDS = st.sampled_from(["type", "item", "text", "message", "content", "assistant", "item.completed", "name"])
VALUES = st.recursive(WORDS | st.none(), lambda v: st.lists(v) | st.dictionaries(WORDS, v), max_leaves=8)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(VALUES.map(lambda value: json.dumps(value).encode()) | st.binary(), max_size=4))
def test_there_is_no_answer_until_the_turn_ends(lines):
    turn = Turn(lambda _: None)
    for line in [*lines, b'{"type": "item.completed", "item": {"type": "agent_message", "text": "yes"}}']:
        turn.read(line)
    assert not turn.answer
    turn.read(b'{"type": "turn.completed"}')
    assert turn.answer == "yes"
