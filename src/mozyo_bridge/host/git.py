"""The gateway to git. It runs no program that a repository's own settings name."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import trio

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import programs

_SAFE = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "protocol.allow": "never",
    "safe.bareRepository": "explicit",
}
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--ignore-submodules=dirty")
_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
MEMORY = ("AI_STATE*.json", "AI_STATE.lock", "HANDOFF.md", "ai_sessions/*.md", "cli_config.json")
"""Pathspecs of the agents' shared memory, which lies in the project and is none of its work."""
_TIMEOUT = 30
_MAX_FILES = 200


class Diff(NamedTuple):
    base: str
    text: str
    left_out: list[str]
    """Changed files that did not fit."""


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder, self._settings = folder, dict(_SAFE)
        self._env = {"GIT_OPTIONAL_LOCKS": "0"}

    def using(self, settings: Mapping[str, str], **env: str) -> Self:
        git = type(self)(self.folder)
        git._settings, git._env = {**self._settings, **settings}, self._env | env
        return git

    @classmethod
    async def open(cls, folder: Path) -> Self:
        git = cls(folder)
        # No option turns filters off, so the repository's own are emptied. The user's, as for LFS, stay.
        fields = await git._list("config", "-z", "--list", "--name-only", "--show-scope")
        for scope, key in zip(fields[::2], fields[1::2], strict=True):
            if key.startswith("filter.") and scope in ("local", "worktree"):
                git._settings[key] = ""
        return git

    async def run(self, *args: str, ok: Sequence[int] = (0,), seconds: int = _TIMEOUT) -> str:
        env = os.environ | self._env | {"GIT_CONFIG_COUNT": str(len(self._settings))}
        for number, (key, value) in enumerate(self._settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        try:
            with trio.fail_after(seconds):
                argv = ["git", "-C", str(self.folder), *args]
                done = await programs.run(argv, env=env, errors="surrogateescape")
        except FileNotFoundError:
            raise MozyoError("git is not installed; install it, or put it on PATH") from None
        except trio.TooSlowError:
            raise MozyoError(f"git {args[0]} took more than {seconds} s in {self.folder}") from None
        if done.code not in ok:
            raise MozyoError(f"git {args[0]}: {done.err.strip()[:300]}")
        return done.out

    async def fork_point(self, tip: str = "HEAD") -> str:
        """Where a branch left the default one; failing that HEAD, or before any commit the empty tree."""
        for trunk in (*_TRUNKS, "HEAD"):
            if found := await self.run("merge-base", tip, trunk, ok=(0, 1, 128)):
                return found.strip()
        return await self.empty_tree()

    async def empty_tree(self) -> str:
        return (await self.run("hash-object", "-t", "tree", "--stdin")).strip()

    async def commit(self, name: str) -> str:
        """The id of the commit with this name, or nothing."""
        verify = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        found = (await self.run(*verify, ok=(0, 1, 128))).strip()
        return found if found.isalnum() else ""  # a range is printed as several

    async def untracked(self, pathspecs: Sequence[str]) -> list[str]:
        return await self._list("ls-files", "-z", "--others", "--exclude-standard", "--", *pathspecs)

    async def changes(self, limit: int, pathspecs: Sequence[str] = ()) -> Diff:
        """Commits on this branch, uncommitted changes and new files: whole files, in `limit` characters."""
        untracked = await self.untracked(pathspecs)
        base = await self.fork_point()
        tracked = await self._list(*_DIFF, "--relative", "--name-only", "-z", base, "--", *pathspecs)
        text, left_out = "", []
        for number, name in enumerate(tracked + untracked):
            if number >= _MAX_FILES or name.endswith("/"):  # the latter is a repository inside this one
                patch = None
            elif number < len(tracked):
                patch = await self.run(*_DIFF, "--relative", base, "--", f":(literal){name}")
            elif (await trio.Path(self.folder / name).lstat()).st_size > 4 * limit:
                patch = None
            else:
                patch = await self.run(*_DIFF, "--no-index", "--", "/dev/null", f"./{name}", ok=(0, 1))
            if patch is None or len(text) + len(patch) > limit:
                left_out.append(printable(name))
            else:
                text += patch
        return Diff(base[:12], printable(text), left_out)

    async def _list(self, *args: str) -> list[str]:
        return (await self.run(*args)).split("\0")[:-1]


def printable(text: str) -> str:
    """What git printed, without the bytes that are not UTF-8."""
    return text.encode(errors="replace").decode()
