"""What is under review, and how git's unified diff becomes it."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

Status = Literal["added", "deleted", "modified", "renamed"]

# Every line of a file's content has a prefix in a diff, so none can pass for a header.
_FILE = re.compile(r"^(?=diff --git )", re.MULTILINE)
_ESCAPE = re.compile(rb'\\(?:[0-3][0-7]{2}|[abtnvfr"\\])')
_MARKS: dict[str, Status] = {
    "\nnew file mode ": "added",
    "\ndeleted file mode ": "deleted",
    "\nrename from ": "renamed",
}


class FileDiff(Struct, frozen=True):
    path: str
    """From the top of the repository; after a rename, the new one."""
    status: Status
    binary: bool
    patch: str
    changed_lines: int
    """Added plus removed."""


class Change(Struct, frozen=True):
    title: str
    description: str
    base: str
    head: str
    """The reviewed commit, or the tree of a snapshot."""
    root: Path
    """The user's repository."""
    folder: Path
    """A temporary copy of the reviewed code."""
    files: list[FileDiff]
    pull_url: str | None = None

    @property
    def fingerprint(self) -> str:
        """The same for as long as reviewers would be shown the same."""
        shown = [self.title, self.description, self.head, *(file.patch for file in self.files)]
        return hashlib.sha256("\0".join(shown).encode(errors="replace")).hexdigest()


def parse_diff(text: str) -> list[FileDiff]:
    return [_file(patch) for patch in _FILE.split(text)[1:]]


def _file(patch: str) -> FileDiff:
    header, _, hunks = patch.partition("\n@@ ")
    return FileDiff(
        path=_path(header),
        status=next((status for mark, status in _MARKS.items() if mark in header), "modified"),
        binary="\nBinary files " in header,
        patch=patch,
        changed_lines=hunks.count("\n+") + hunks.count("\n-"),
    )


def _path(header: str) -> str:
    if moved := re.search(r"\n(?:rename|copy) to (.*)", header):
        return _unquoted(moved[1])
    # `a/NAME b/NAME`. The name may hold spaces, but the halves are equally long.
    names = header.partition("\n")[0].removeprefix("diff --git ")
    return _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    raw = _ESCAPE.sub(lambda found: found[0].decode("unicode_escape").encode("latin-1"), name[1:-1].encode())
    return raw.decode(errors="replace")
