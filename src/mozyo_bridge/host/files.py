"""Files that people edit."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mozyo_bridge.core.errors import MozyoError

T = TypeVar("T")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MozyoError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise MozyoError(f"{path} is not valid TOML: {error}") from None


def shaped(data: object, shape: type[T], path: Path) -> T:
    """`data` as a `shape`, or an error that names the place of the mistake."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise MozyoError(f"{path}: {error}; correct the file") from None
