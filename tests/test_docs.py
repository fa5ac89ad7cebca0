"""The manual describes the program that is here."""

import re
import shlex
import sys
from pathlib import Path

from mozyo_bridge.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_reference_has_every_command_and_flag():
    def names(text):
        return re.findall(r"(?m)^#+ .*|^\* `--[\w-]+", text)

    reference = (ROOT / "docs/commands.md").read_text()
    assert names(reference) == names(app.build().generate_docs()), "run ./task reference"


def test_the_commands_of_both_quick_starts_parse():
    program = app.build()
    text = PAGES[0].read_text() + (ROOT / "docs/quickstart.ja.md").read_text()
    commands = [shlex.split(line, comments=True) for line in re.findall(r"(?m)^mozyo +([a-z].*)", text)]
    assert len(commands) > 10
    for words in commands:
        program.parse_args(words, exit_on_error=False, print_error=False)


def test_the_api_example_runs(world, practice):
    claude, codex = practice("claude"), practice("codex")
    example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text())[1]
    assert world.run(sys.executable, "-c", example, sender=claude).stdout == "sent ok\ncodex sent\n"
    assert len(codex.prompts()) == 3
