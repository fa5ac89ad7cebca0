"""How a command line is read."""

import inspect
import json
import re
import shlex
import sys

import pytest
from commands.checks import output, refusal

from mozyo_bridge import __version__
from mozyo_bridge.cli.app import build


@pytest.mark.parametrize(
    "args, text",
    [
        (["-x\\;"], "-x\\;"),
        (["--to=codex", "--land", "3", "--js", "a;"], "a;"),
        (["--", "--help"], "--help"),
        (["--", "--typo"], "--typo"),
        (["- item"], "- item"),
        (["--to is ignored, please look"], "--to is ignored, please look"),
        (["-"], "from standard\ninput"),
    ],
)
def test_text_arrives_as_given(mozyo, codex, args, text):
    output(mozyo("broadcast", *args, input="from standard\ninput\n"))
    [prompt] = codex.prompts()
    assert f"] {text} " in prompt


@pytest.mark.parametrize(
    "args, cause",
    [
        ("stauts", "stauts"),
        ("--repo", "--repo"),
        ("notify-codex --issue 1", "--journal"),
        ("notify-codex --issue 1 --journal 2 --re x", "--re"),
        ("notify-codex --issue 1 --journal 2 --landing-timeout nan", "seconds"),
        ("reply --to codex --source jira", "redmine"),
        ("broadcast hi --jsno", "--jsno"),
        ("broadcast --typo", "put `--` before"),
        ("report Complete done --tsak=3", "--tsak"),
        ("team", "up, down"),
    ],
)
def test_a_usage_error_is_one_line_and_no_outcome(world, args, cause):
    done = world.mozyo(*args.split())
    assert cause in refusal(done)
    assert done.stdout == ""


def test_list_prints_json(mozyo, codex):
    panes = json.loads(output(mozyo("list", "--json")))
    assert {pane["target"]: pane["window"] for pane in panes}[codex.id] == "codex"


def test_every_way_to_run_the_program(world):
    for program in (["mozyo-bridge"], [sys.executable, "-m", "mozyo_bridge"]):
        assert output(world.run(*program, "--version")) == f"mozyo-bridge {__version__}\n"


def test_help_starts_nothing(world):
    assert "notify-codex-review" in output(world.mozyo("--help"))
    own = output(world.mozyo("handoff", "send", "-h"))
    assert "--anchor-url" in own and "mozyo handoff send --to codex" in own
    assert "[default: 5.0]" in own and "False" not in own and "[default: ]" not in own
    assert "mozyo team up squad" in output(world.mozyo("help", "team", "up"))
    assert not world.socket.exists()


def commands(app, *path):
    for name in app:
        if not name.startswith("-") and name != "supervise":
            yield [*path, name], app[name]
            yield from commands(app[name], *path, name)


def test_every_argument_has_help():
    unexplained = [
        f"{' '.join(path)}: {argument.name}"
        for path, command in commands(build())
        if command.default_command
        for argument in command.assemble_argument_collection(parse_docstring=True)
        if argument.show and not argument.parameter.help
    ]
    assert unexplained == []


def test_every_example_parses():
    app = build()
    docs = [inspect.getdoc(each.default_command) or "" for _, each in commands(app) if each.default_command]
    examples = re.findall(r"^mozyo (.*)", "\n".join(docs), re.MULTILINE)
    assert len(examples) > 20
    for example in examples:
        app.parse_args(shlex.split(example.partition(" > ")[0]), exit_on_error=False)
