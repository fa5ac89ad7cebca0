"""Loads the built-in agent profiles, with the user's laid over them."""

import re
from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.host import files, paths


def load() -> dict[str, Profile]:
    tables = {name: files.read_toml(path) for name, path in files.tomls(paths.PRESETS / "agents").items()}
    profiles = {
        name: files.shaped({**table, "name": name}, Profile, paths.PRESETS) for name, table in tables.items()
    }
    for name, path in files.tomls(paths.config_dir() / "agents").items():
        table = _overlay(tables.get(name, {}), files.read_toml(path))
        profiles[name] = files.shaped({**table, "name": name}, Profile, path)
        for pattern in profiles[name].patterns():
            try:
                re.compile(pattern)
            except re.error as error:
                raise MozyoError(f"{path}: {pattern!r} is not a regular expression ({error})") from None
    return profiles


def _overlay(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key, and the user's rules are tried first."""
    merged = base | own
    for key, value in own.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = base[key] | value
        elif key == "rules" and isinstance(value, list):
            merged[key] = value + base.get(key, [])
    return merged
