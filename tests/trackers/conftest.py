import os
import tempfile

import pytest

from lab import trackers
from mozyo_bridge import api


@pytest.fixture
def here(world, monkeypatch):
    """Puts this process in the world. `here(NAME=value)` adds to its environment."""

    def extend(**env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)

    for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    extend(**world.env)
    monkeypatch.chdir(world.project)
    monkeypatch.setattr(tempfile, "tempdir", None)
    return extend


@pytest.fixture
def settings(world, here):
    file = world.home / ".config/mozyo-bridge/config.toml"
    file.parent.mkdir(parents=True)
    return file


@pytest.fixture
def asana(settings):
    with trackers.Asana() as server:
        settings.write_text(f'[asana]\nurl = "{server.url}"\ntoken = "{trackers.TOKEN}"\n')
        yield server


@pytest.fixture
def github(world, here):
    world.run("git", "remote", "add", "origin", "https://github.com/lab/work.git").check_returncode()
    with trackers.GitHub(world.root) as server:
        here(**server.env)
        yield server


@pytest.fixture
def codex(practice):
    return practice("codex")


@pytest.fixture
def hand_off(world, here, codex):
    async def call(anchor, to="codex", **options):
        async with api.connect(socket=world.socket, pane=codex.id) as bridge:
            return await bridge.handoff(to, "review_request", anchor, **options)

    return call
