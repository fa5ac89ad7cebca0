"""The user's config.toml. No repository has a say in it."""

import os
from pathlib import Path

from mozyo_bridge.core.config import Config
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files, paths


def path() -> Path:
    return paths.config_dir() / "config.toml"


def load() -> Config:
    file = path()
    try:
        return files.shaped(files.read_toml(file), Config, file)
    except (FileNotFoundError, NotADirectoryError):
        return Config()
    except OSError as error:
        raise MozyoError(f"cannot read {file} ({error.strerror}); make it a readable file") from None


def redact(text: str) -> str:
    return load().redact(text, os.environ)
