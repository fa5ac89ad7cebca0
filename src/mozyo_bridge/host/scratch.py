"""A throwaway git repository that borrows the objects of the user's and writes nothing there.

Unlike a worktree it is registered nowhere, so deleting its folder is all the clean-up there is.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.git import Git, printable

# These outrank a branch's own attributes, which could call a filter or pass code off as binary.
_ATTRIBUTES = "* -filter -ident -text !working-tree-encoding !diff\n"
_PLAIN_FILES = {"core.symlinks": "false", "core.sparseCheckout": "false", "submodule.recurse": "false"}
_SNAPSHOT = {
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "core.bigFileThreshold": "1",  # All files go into one pack, which is far quicker than a file for each.
    "core.fsync": "none",
}
_FETCHING = {
    **{f"protocol.{name}.allow": "always" for name in ("https", "ssh", "file")},
    "credential.helper": "!gh auth git-credential",
}
_SLOW = 600


class Repository(NamedTuple):
    root: Path
    objects: Path
    index_file: Path
    object_format: str
    whole: bool
    """Neither a shallow clone nor a partial one."""

    @classmethod
    async def around(cls, folder: Path) -> Self:
        places = ("--show-toplevel", "--git-path", "objects", "--git-path", "index")
        try:
            found = await Git(folder).run(
                "rev-parse", *places, "--show-object-format", "--is-shallow-repository"
            )
        except MozyoError as error:
            raise MozyoError(f"{error}; run this inside a git repository") from None
        root, objects, index, object_format, shallow = found.split("\n")[:5]
        whole = shallow == "false" and not any((folder / objects).glob("pack/*.promisor"))
        return cls(Path(root), (folder / objects).resolve(), folder / index, object_format, whole)


class Scratch:
    def __init__(self, place: Path) -> None:
        self.folder, self._store = place / "code", place / "git"
        # All are spelled out: inside a git hook, the inherited ones name the user's repository.
        self._writes = {
            "GIT_INDEX_FILE": str(self._store / "index"),
            "GIT_OBJECT_DIRECTORY": str(self._store / "objects"),
        }
        self.git = Git(self.folder).using(
            _PLAIN_FILES,
            GIT_DIR=str(self._store),
            GIT_COMMON_DIR=str(self._store),
            GIT_WORK_TREE=str(self.folder),
            **self._writes,
        )

    @classmethod
    async def create(cls, place: Path, lender: Repository | None) -> Self:
        scratch = cls(place)
        scratch.folder.mkdir()
        object_format = lender.object_format if lender else "sha1"
        await scratch.git.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        (scratch._store / "info").mkdir()
        (scratch._store / "info/attributes").write_text(_ATTRIBUTES)
        if lender:
            (scratch._store / "objects/info/alternates").write_bytes(bytes(lender.objects) + b"\n")
        return scratch

    async def snapshot(self, source: Repository, unwanted: Sequence[str]) -> str:
        """The tree that committing all of `source` would give, less the `unwanted` of its untracked files."""
        index = self._store / "snapshot"
        if source.index_file.exists():
            shutil.copy2(source.index_file, index)  # git needs its time to tell which files to read again
        git = (await Git.open(source.root)).using(
            _SNAPSHOT,
            **self._writes | {"GIT_INDEX_FILE": str(index)},
        )
        left_out = await git.untracked(unwanted) if unwanted else []
        await git.run("add", "--all", "--", ".", *(f":!{name}" for name in left_out), seconds=_SLOW)
        return (await git.run("write-tree")).strip()

    async def fetch(self, url: str, commits: Sequence[str], *, history: bool) -> None:
        """Get those of the commits that are not here, with `gh`'s login."""
        if missing := [commit for commit in commits if not await self.git.commit(commit)]:
            options = ["--quiet", "--no-tags", "--no-auto-gc", *([] if history else ["--depth=1"])]
            git = self.git.using(_FETCHING, GIT_TERMINAL_PROMPT="0")
            await git.run("fetch", *options, "--", url, *missing, seconds=_SLOW)

    async def diff(self, base: str, head: str, paths: Sequence[str] = ()) -> str:
        literal = [f":(literal){path}" for path in paths]
        options = ("-r", "--patch", "--find-renames")
        return printable(await self.git.run("diff-tree", *options, base, head, "--", *literal))

    async def check_out(self, head: str) -> None:
        """Fill `folder`. A symlink becomes a plain file that holds the path, so that none leads outside."""
        await self.git.run("read-tree", "--reset", "-u", head, seconds=_SLOW)
