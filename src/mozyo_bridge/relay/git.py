"""Where a project's git repository stands. Like the tools that ask, this blocks, and runs in a thread."""

from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import trio

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.git import Git, printable

_PATIENCE = 5


class Head(NamedTuple):
    branch: str
    """With `*` after it if anything is uncommitted."""
    commit: str
    """The short id and the subject; empty before the first commit."""


def head(root: Path) -> Head | None:
    """Costs no child process outside a repository."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    try:
        lines = trio.run(_status, root).splitlines()
        facts = dict(line.split(" ", 2)[1:] for line in lines if line.startswith("# "))
        dirty, commit = not lines[-1].startswith("# "), facts["branch.oid"]
        branch = printable(facts["branch.head"]) + "*" * dirty
        return Head(branch, "" if commit == "(initial)" else _title(root, commit))
    except (MozyoError, OSError, LookupError, ValueError):
        return None


async def _status(root: Path) -> str:
    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--ignore-submodules=dirty")
    return await (await Git.open(root)).run("status", *options, seconds=_PATIENCE)


@lru_cache(maxsize=16)
def _title(root: Path, commit: str) -> str:
    log = ("log", "-1", "--no-show-signature", "--format=%h %s", commit, "--")
    return printable(trio.run(partial(Git(root).run, *log, seconds=_PATIENCE)).strip())
