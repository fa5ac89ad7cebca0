"""Targets on real repositories, and pull requests through the real `gh` with a stand-in for GitHub."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
import trio
from review.test_command import FINDING, agents

from lab import trackers
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.review.collect import open_change
from mozyo_bridge.review.posting import post

URL = "https://github.com/lab/work/pull/1"


class Project:
    def __init__(self, world):
        self.world, self.root = world, world.project

    def git(self, *args):
        done = self.world.run("git", "-c", "user.name=Lab", "-c", "user.email=lab@example.invalid", *args)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--quiet", "-m", "Work")
        return self.git("rev-parse", "HEAD")

    def everything(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    async def changed(self, *targets, inside=""):
        async with open_change(self.root / inside, targets, checkout=False) as change:
            return {file.path: file.status for file in change.files}


@pytest.fixture
def project(world, monkeypatch):
    """On `topic`, which changed a.py, while `main` went on."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in (world.env | {"GIT_ALLOW_PROTOCOL": "file"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(tempfile, "tempdir", world.env["TMPDIR"])
    project = Project(world)
    project.commit({"a.py": "one\n", "lib/b.py": "two\n", ".gitignore": ".env\n"})
    project.git("branch", "topic")
    project.commit({"later.py": "main went on\n"})
    project.git("switch", "topic")
    project.commit({"a.py": "one\nmore\n"})
    yield project
    assert not list(Path(world.env["TMPDIR"]).glob("mozyo-review-*"))


async def test_no_target_is_a_snapshot_that_leaves_the_repository_alone(project, monkeypatch):
    project.write({"staged.py": "s\n"})
    project.git("add", "staged.py")
    project.write({"new.py": "n\n", ".env": "secret\n"})
    (project.root / "lib/b.py").unlink()
    before = project.everything()
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.root / ".git/index"))  # as in a commit hook
    async with open_change(project.root / "lib", []) as change, open_change(project.root, []) as same:
        assert project.everything() == before
        project.write({"new.py": "edited\n"})
        assert (change.folder / "new.py").read_text() == "n\n"
        assert not (change.folder / ".env").exists()
    assert [file.path for file in change.files] == ["a.py", "lib/b.py", "new.py", "staged.py"]
    async with open_change(project.root, []) as edited:
        assert change.fingerprint == same.fingerprint != edited.fingerprint


async def test_branches_and_ranges_leave_out_uncommitted_work(project):
    project.git("update-ref", "refs/remotes/origin/theirs", "topic")
    project.write({"a.py": "uncommitted\n"})
    for target in ("topic", " theirs ", "main..topic", "main...", "HEAD~1..HEAD"):
        async with open_change(project.root, [target]) as change:
            assert [(file.path, file.changed_lines) for file in change.files] == [("a.py", 1)]
            assert (change.folder / "a.py").read_text() == "one\nmore\n"


async def test_the_shared_memory_is_reviewed_only_if_it_is_tracked_or_named(project):
    before = await project.changed()
    project.write({"AI_STATE.json": "{}", "HANDOFF.md": "h\n", "ai_sessions/1_codex.md": "log\n"})
    assert await project.changed() == before
    assert await project.changed("HANDOFF.md") == {"HANDOFF.md": "added"}
    project.git("add", "HANDOFF.md")
    assert await project.changed() == before | {"HANDOFF.md": "added"}


async def test_paths_narrow_the_change_and_an_unchanged_one_is_read_whole(project):
    project.write({"-p": "x\n", "*.py": "y\n"})
    assert await project.changed("../a.py", inside="lib") == {"a.py": "modified"}
    assert await project.changed("-p", "*.py", "lib/") == dict.fromkeys(["-p", "*.py", "lib/b.py"], "added")


async def test_a_linked_worktree_and_a_repository_without_commits(project):
    project.git("worktree", "add", "linked", "main")
    project.git("init", "fresh")
    project.write({"linked/x": "x\n", "fresh/y": "y\n"})
    assert await project.changed(inside="linked") == {"x": "added"}
    assert await project.changed(inside="fresh") == {"y": "added"}


async def test_odd_names_binaries_and_renames(project):
    names = ["日本 語.py", 'q"\t語\n.py', "x b/y"]
    project.git("mv", "lib/b.py", "lib/語\\.py")
    project.write({name: f"{name}\r\n" for name in names} | {"logo.png": "\0"})
    async with open_change(project.root, []) as change:
        files = {file.path: file for file in change.files}
        assert all((change.folder / name).is_file() for name in files)
    assert set(files) == {*names, "a.py", "logo.png", "lib/語\\.py"}
    assert files["logo.png"].binary and files["lib/語\\.py"].status == "renamed"


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("main", "the diff is empty"),
        ("nope", "'nope' is not a known branch"),
        ("main..nope", "'nope' is not a known branch"),
        ("--output=written", "not a known branch"),
        ("--all..topic", "not a known branch"),
        ("^topic", "not a known branch"),
        ("..//", "outside the repository"),
        (" ", "blank"),
    ],
)
async def test_a_bad_target_is_explained(project, target, message):
    before = project.everything()
    with pytest.raises(MozyoError, match=message):
        await project.changed(target)
    assert project.everything() == before


async def test_outside_a_repository(project):
    with pytest.raises(MozyoError, match="inside a git repository"):
        await project.changed(inside="..")


async def test_a_branch_runs_nothing_hides_nothing_and_links_nowhere(project, world):
    ran = world.root / "ran"
    (project.root / "link").symlink_to(world.home / ".profile")
    project.write({"hooks/post-index-change": f"#!/bin/sh\ntouch {ran}\n"})
    (project.root / "hooks/post-index-change").chmod(0o755)
    project.commit({".gitattributes": "*.py filter=mark -diff\n"})
    project.git("config", "--global", "filter.mark.smudge", f"touch {ran}")
    project.git("config", "filter.mark.clean", f"touch {ran}")
    project.git("config", "core.hooksPath", "hooks")
    project.write({"new.py": "n\n"})
    for targets in ([], ["topic"]):
        async with open_change(project.root, targets) as change:
            assert (change.folder / "link").read_text() == str(world.home / ".profile")
            assert not any(file.binary for file in change.files) and not ran.exists()


async def test_cancellation_removes_the_copy(project):
    with trio.CancelScope() as scope:
        async with open_change(project.root, []) as change:
            scope.cancel()
            await trio.sleep_forever()
    assert not change.folder.parent.exists()


async def test_a_missing_gh_is_explained(project, world, monkeypatch):
    monkeypatch.setenv("PATH", str(world.bin))
    with pytest.raises(MozyoError, match="gh is not installed"):
        await project.changed("1")


async def test_only_a_pull_request_takes_a_comment(project):
    async with open_change(project.root, []) as change:
        with pytest.raises(MozyoError, match="needs a pull request"):
            await post(change, "report")


class GitHub(trackers.GitHub):
    too_large = False

    def answer(self, method, path, query, data):
        if path == "/repos/lab/work/pulls/1":
            return 200, {"base": {"sha": self.base}}
        if "addComment" in data["query"]:
            self.add(1, data["variables"]["input"]["body"])
            return 200, {"data": {"addComment": {"commentEdge": {"node": {"url": f"{URL}#issuecomment-1"}}}}}
        if data["variables"].get("pr_number") != 1:
            return 200, {"errors": [{"message": "Could not resolve to a PullRequest"}]}
        pull = {
            "id": "P",
            "number": 1,
            "url": URL,
            "title": "Add more",
            "body": "Why.",
            "baseRefName": "main",
        }
        return 200, {"data": {"repository": {"pullRequest": pull | {"headRefOid": self.head}}}}


class WithDiffs(trackers.Handler):
    def do_GET(self):
        if "diff" not in self.headers.get("Accept", ""):
            return super().do_GET()
        github = self.server.tracker
        self.send_response(406 if github.too_large else 200)
        self.end_headers()
        return self.wfile.write(b"too_large" if github.too_large else github.diff.encode())


@pytest.fixture
def github(project, world, monkeypatch):
    """Has the pull request from `topic`, whose commit the project lacks."""
    with GitHub(world.root) as github:
        github._server.RequestHandlerClass = WithDiffs
        github.base, github.head = project.git("rev-parse", "main", "topic").split()
        github.diff = project.git("diff", "main...topic").replace("+more", "+more, by gh") + "\n"
        remote = world.root / "remote"
        shutil.move(project.root / ".git", remote)
        project.git("init", "--initial-branch=other")
        project.git("fetch", str(remote), "main:main")
        project.git("remote", "add", "origin", "git@github.com:lab/work.git")
        project.git("config", "--global", f"url.{remote}.insteadOf", "https://github.com/lab/work")
        for name, value in github.env.items():
            monkeypatch.setenv(name, value)
        yield github


@pytest.mark.parametrize(
    ("target", "inside", "too_large"), [("#1", "", False), ("1", "", True), (f"{URL}/files", "..", True)]
)
async def test_a_pull_request_comes_from_gh_or_else_git(project, github, target, inside, too_large):
    github.too_large = too_large
    project.write({"a.py": "mine\n"})
    before = project.everything()
    async with open_change(project.root / inside, [target]) as change:
        assert (change.folder / "a.py").read_text() == "one\nmore\n"
    assert (change.title, change.description, change.pull_url) == ("Add more", "Why.", URL)
    [file] = change.files
    assert file.patch.endswith("+more\n" if too_large else "+more, by gh\n")
    assert project.everything() == before


async def test_an_unknown_pull_request_is_explained(project, github):
    with pytest.raises(MozyoError, match=r"cannot read pull request 2 .*Could not resolve"):
        await project.changed("2")


def test_the_command_posts_its_report(world, github):
    finding = FINDING | {"file": "a.py", "line": 2, "detail": f"値が違う {trackers.TOKEN}"}
    agents(world, json.dumps({"findings": [finding]}))
    done = world.mozyo("review", "1", "--post", env=github.env | {"GIT_ALLOW_PROTOCOL": "file"})
    assert done.returncode == 0 and done.stderr.endswith(f"posted: {URL}#issuecomment-1\n")
    [comment] = github.texts()
    assert (
        "値が違う" in comment and comment.strip() == done.stdout.replace(trackers.TOKEN, "[redacted]").strip()
    )


async def test_a_comment_is_posted_whole_or_cut_with_a_notice(project, github):
    async with open_change(project.root, [URL], checkout=False) as change:
        assert await post(change, "--short\n") == f"{URL}#issuecomment-1"
        await post(change, "指摘です\n" * 20_000)
    short, long = github.texts()
    assert short == "--short\n"
    assert 65_000 < len(long) <= 65_536 and long.startswith("> This report is cut") and long.endswith("です")
