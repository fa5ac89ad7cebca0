"""Whether a place that a model names exists in the reviewed code."""

import posixpath

from mozyo_bridge.core.change import Change
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import paths


class Places:
    def __init__(self, change: Change) -> None:
        self._folder = change.folder
        # A deletion can be the problem, so a deleted file keeps the lines that it had.
        self._lengths = {
            file.path: max(file.changed_lines, 1) for file in change.files if file.status == "deleted"
        }

    def find(self, file: str, line: int) -> str | None:
        """The file's path as git writes it, if the file has this line."""
        path = posixpath.normpath(file.strip())
        if path.startswith(("a/", "b/")) and not self._length(path):
            path = path[2:]  # copied from the diff's header
        return path if 1 <= line <= self._length(path) else None

    def _length(self, path: str) -> int:
        if path not in self._lengths:
            try:
                self._lengths[path] = self._count(path)
            except (MozyoError, OSError, ValueError, RuntimeError):  # outside, or no possible path
                self._lengths[path] = 0
        return self._lengths[path]

    def _count(self, path: str) -> int:
        entry = self._folder / path
        paths.inside(self._folder, posixpath.dirname(path))
        if entry.is_symlink():
            return 1  # the link itself, wherever it leads
        if not entry.is_file():
            return 0
        with entry.open("rb") as lines:
            return max(sum(1 for _ in lines), 1)
