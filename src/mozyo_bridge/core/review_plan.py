"""Who reviews a change, from which viewpoints, and in how many parts.

Claude always takes every viewpoint. Up to 500 changed lines so does one Codex reviewer, at high reasoning;
up to 3,000 two share them at medium; above that three. There are never more Codex reviewers than viewpoints.
Correctness, security and tests are always viewpoints, with up to two more that the changed lines call for,
unless a focus replaces them all.

A diff of more than 240 KB is split into parts, between files where possible. A file that is split repeats
its header and keeps its line numbers. Binary files and plain renames are named to reviewers and user alike.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from mozyo_bridge.core.change import Change, FileDiff
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line

# Bytes, since they follow tokens more closely than characters do. It leaves room to read the code as well.
PART_BYTES = 240_000

_ALWAYS = ("correctness", "security", "tests")
_SIGNS = {
    "concurrency": ("async ", "await ", "thread", "mutex", "lock(", "atomic", "go func"),
    "data integrity": ("migration", "transaction", "alter table", "insert into", "delete from", ".sql"),
    "error handling": ("except ", "except:", "catch ", "catch(", "raise ", "throw ", "err != nil"),
    "performance": ("cache", "batch", "select ", "buffer"),
    "compatibility": ("deprecat", "/api/", ".proto", "openapi", "package.json", "pyproject.toml"),
    "build and deployment": ("dockerfile", "makefile", ".github/workflows", ".tf\n"),
    "accessibility": ("aria-", "<button", "<input", "<img"),
    "documentation": (".md\n", ".rst\n"),
}
_CHANGED = re.compile(r"\n[-+].*")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


class Assignment(Struct, frozen=True):
    name: str
    agent: str
    viewpoints: list[str]
    effort: str | None


class Plan(Struct, frozen=True):
    changed_lines: int
    files: int
    viewpoints: list[str]
    codex_reviewers: int
    reasoning: str
    parts: list[str]
    """The whole diff, in pieces that each fit one context."""
    skipped: list[str]
    """A line for each file that has no text to review, with the reason."""

    def assignments(self) -> list[Assignment]:
        count = self.codex_reviewers
        names = [f"codex-{number + 1}" for number in range(count)] if count > 1 else ["codex"]
        return [
            Assignment("claude", "claude", self.viewpoints, None),
            *(
                Assignment(name, "codex", self.viewpoints[number::count], self.reasoning)
                for number, name in enumerate(names)
            ),
        ]


def plan(change: Change, focus: Sequence[str] = ()) -> Plan:
    """Each item of `focus` is a viewpoint, or several with commas between them."""
    if all(file.binary for file in change.files):
        names = one_line(", ".join(file.path for file in change.files))[:300]
        raise MozyoError(f"nothing to review: only binary files changed ({names}); check them yourself")
    lines = sum(file.changed_lines for file in change.files)
    asked = (one_line(name).strip() for item in focus for name in re.split("[,、，]", item))
    viewpoints = list(dict.fromkeys(filter(None, asked))) or _viewpoints(change.files)
    reviewers, reasoning = (1, "high") if lines <= 500 else (2 if lines <= 3000 else 3, "medium")
    return Plan(
        changed_lines=lines,
        files=len(change.files),
        viewpoints=viewpoints,
        codex_reviewers=min(reviewers, len(viewpoints)),
        reasoning=reasoning,
        parts=split(change.files, PART_BYTES),
        skipped=[f"{one_line(file.path)}: {why}" for file in change.files if (why := _why_skipped(file))],
    )


def split(files: Iterable[FileDiff], limit: int) -> list[str]:
    pieces = (piece for file in files for piece in _pieces(file.patch, limit))
    return ["".join(group) for group in _packed(pieces, limit)]


def _viewpoints(files: Iterable[FileDiff]) -> list[str]:
    text = "".join(line for file in files for line in _CHANGED.findall(file.patch)).lower()
    counts = {name: sum(map(text.count, signs)) for name, signs in _SIGNS.items()}
    return [*_ALWAYS, *sorted(filter(counts.get, counts), key=lambda name: -counts[name])[:2]]


def _why_skipped(file: FileDiff) -> str | None:
    if file.binary:
        return "binary file, content not reviewed"
    if file.status == "renamed" and not file.changed_lines:
        return "renamed, content unchanged"
    return None


def _pieces(patch: str, limit: int) -> Iterator[str]:
    header, mark, hunks = patch.partition("\n@@ ")
    if not mark or len(patch.encode()) <= limit:
        yield patch
        return
    room = max(limit - len(header.encode()) - 100, limit // 4)  # 100 for a hunk's header
    # A line longer than a part, as in minified code, is cut too. A character takes at most 4 bytes.
    lines = re.findall(f".{{1,{room // 4}}}\n?|\n", f"@@ {hunks}")
    old = new = 0
    at_start = True
    for group in _packed(lines, room):
        resumed = "" if _HUNK.match(group[0]) else f"@@ -{old} +{new} @@ (continued)\n"
        yield f"{header}\n{resumed}{''.join(group)}".removesuffix("\n") + "\n"
        for line in group:
            if at_start and (hunk := _HUNK.match(line)):
                old, new = int(hunk[1]), int(hunk[2])
            elif at_start:
                old, new = old + (line[0] in " -"), new + (line[0] in " +")
            at_start = line.endswith("\n")


def _packed(texts: Iterable[str], limit: int) -> Iterator[list[str]]:
    group: list[str] = []
    used = 0
    for text in texts:
        size = len(text.encode())
        if group and used + size > limit:
            yield group
            group, used = [], 0
        group.append(text)
        used += size
    if group:
        yield group
