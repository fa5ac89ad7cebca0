"""Values for tests that need no tmux."""

from datetime import datetime

from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.host import files, paths

NOW = datetime(2027, 1, 2, 8, 0)


def profile(name):
    """The built-in profile, whatever the person who runs the tests has laid over it."""
    path = paths.PRESETS / "agents" / f"{name}.toml"
    return files.shaped(files.read_toml(path) | {"name": name}, Profile, path)


def pane(**fields):
    blank = {name: kind() for name, kind in Pane.__annotations__.items()}
    usual = {
        "id": "%1",
        "pid": 100,
        "active": True,
        "width": 80,
        "height": 24,
        "socket": "/s",
        "server": "1-1",
    }
    return Pane(**blank | usual | fields)


def verdict(outcome):
    return outcome["status"], outcome["reason"]
