"""Where a project's git repository stands."""

import subprocess
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class Head(NamedTuple):
    branch: str
    """With `*` after it if anything is uncommitted."""
    commit: str
    """The short id and the subject; empty before the first commit."""


def head(root: Path) -> Head | None:
    """Costs one child process in a repository and none outside."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    try:
        lines = _git(root, "status", "--porcelain=v2", "--branch", "--no-ahead-behind").splitlines()
        facts = dict(line.split(" ", 2)[1:] for line in lines if line.startswith("# "))
        dirty, commit = not lines[-1].startswith("# "), facts["branch.oid"]
        return Head(facts["branch.head"] + "*" * dirty, "" if commit == "(initial)" else _title(root, commit))
    except (OSError, subprocess.SubprocessError, LookupError, ValueError):
        return None


@lru_cache(maxsize=16)
def _title(root: Path, commit: str) -> str:
    return _git(root, "log", "-1", "--no-show-signature", "--format=%h %s", commit, "--").strip()


def _git(root: Path, *args: str) -> str:
    # Without optional locks, we never make an agent's own `git commit` fail on index.lock.
    argv = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", *args]
    done = subprocess.run(
        argv, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=5, check=True
    )
    return done.stdout.decode(errors="replace")
