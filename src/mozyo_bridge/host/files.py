"""Files that people edit."""

import os
import time
import tomllib
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold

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


def tomls(*folders: Path) -> dict[str, Path]:
    """The TOML files by folded name; the last folder wins. Editors and macOS leave dotfiles."""
    found = (path for folder in folders for path in sorted(folder.glob("[!.]*")))
    return {fold(path.stem): path for path in found if path.suffix.lower() == ".toml"}


def shaped(data: object, shape: type[T], path: Path) -> T:
    """`data` as a `shape`, or an error that names the place of the mistake."""
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise MozyoError(f"{path}: {error}; correct the file") from None


def write_atomic(path: Path, data: bytes) -> None:
    """Replace the file whole or not at all. It keeps its mode, and a symlink to it stays a symlink."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    create(draft, data, like=path)
    try:
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def back_up(path: Path) -> Path:
    """Copy the file to `<name>.bak.<local time>`, or to the next second's name if that one is taken."""
    data, seconds = path.read_bytes(), count(int(time.time()))
    while True:
        stamp = time.strftime("%Y%m%d%H%M%S", time.localtime(next(seconds)))
        copy = path.with_name(f"{path.name}.bak.{stamp}")
        with suppress(FileExistsError):
            create(copy, data, like=path)
            return copy


def create(path: Path, data: bytes, *, like: Path) -> None:
    """A new file on disk, which is at no moment open to more people than `like` is."""
    mode = like.stat().st_mode & 0o777 if like.exists() else None
    with open(path, "xb", opener=partial(os.open, mode=0o666 if mode is None else mode)) as file:
        try:
            if mode is not None:
                path.chmod(mode)  # the umask may have narrowed it
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        except BaseException:
            path.unlink()
            raise
