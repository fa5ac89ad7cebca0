"""Sizes, viewpoints and splitting, as values."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mozyo_bridge.core.change import Change, parse_diff
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.review_plan import PART_BYTES, plan, split

BINARY = "diff --git a/a.png b/a.png\nindex 1..2 100644\nBinary files a/a.png and b/a.png differ\n"
RENAME = "diff --git a/old b/new\nsimilarity index 100%\nrename from old\nrename to new\n"


def added(lines, name="a.py"):
    header = f"diff --git a/{name} b/{name}\nnew file mode 100644\n--- /dev/null\n+++ b/{name}\n"
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


def change(*patches):
    return Change("title", "", "base", "head", Path(), Path(), parse_diff("".join(patches)))


@pytest.mark.parametrize(
    ("lines", "reviewers", "reasoning"),
    [(500, 1, "high"), (501, 2, "medium"), (3000, 2, "medium"), (3001, 3, "medium")],
)
def test_size_sets_the_reviewers_and_each_side_has_every_viewpoint(lines, reviewers, reasoning):
    made = plan(change(added(["x"] * lines)))
    claude, *codex = made.assignments()
    assert (made.changed_lines, made.codex_reviewers, made.reasoning) == (lines, reviewers, reasoning)
    assert [each.effort for each in codex] == [reasoning] * reviewers
    assert sorted(name for each in codex for name in each.viewpoints) == sorted(claude.viewpoints)


def test_viewpoints_suit_the_change():
    assert len(plan(change(added(["x"]))).viewpoints) == 3
    made = plan(change(added(["await a", "await b", "await c", "raise E", "raise F", "cache"])))
    assert made.viewpoints[3:] == ["concurrency", "error handling"]


def test_focus_replaces_the_viewpoints_and_leaves_no_reviewer_idle():
    made = plan(change(added(["x"] * 4000)), [" speed、性能,", "speed"])
    assert (made.viewpoints, made.codex_reviewers) == (["speed", "性能"], 2)


def test_files_without_text_are_named():
    made = plan(change(BINARY, RENAME))
    assert made.skipped == ["a.png: binary file, content not reviewed", "new: renamed, content unchanged"]
    assert made.parts == [BINARY + RENAME]
    with pytest.raises(MozyoError, match=r"only binary files changed \(a.png\)"):
        plan(change(BINARY))


def test_a_split_file_keeps_its_name_and_line_numbers():
    parts = plan(change(added([f"{number} {'x' * 40}" for number in range(1, 20_001)]))).parts
    assert len(parts) > 1
    for part in parts:
        assert part.startswith("diff --git a/a.py") and len(part.encode()) <= PART_BYTES
        assert re.search(r"\n@@ \S+ \+(\d+)\D.*\n\+\1 x", part)


LINES = st.text("あ😀x\r\f@+- ", max_size=300) | st.sampled_from(
    ["diff --git a/x b/x", "++ b/x", "@@ -1 +1 @@"]
)


@settings(derandomize=True, max_examples=60, database=None, deadline=None)
@given(st.lists(st.lists(LINES, min_size=1, max_size=8), min_size=1, max_size=4), st.integers(300, 2000))
def test_content_is_never_a_header_and_splitting_drops_nothing(contents, limit):
    files = change(*(added(lines, f"f {number}") for number, lines in enumerate(contents))).files
    assert [(file.path, file.changed_lines) for file in files] == [
        (f"f {number}", len(lines)) for number, lines in enumerate(contents)
    ]
    parts = split(files, limit)
    assert all(len(part.encode()) <= limit for part in parts)
    bodies = re.sub(r"diff --git a/f .*\n(.*\n){3}@@ .*\n", "", "".join(parts))
    assert bodies.replace("\n", "") == "".join(f"+{line}" for lines in contents for line in lines)
