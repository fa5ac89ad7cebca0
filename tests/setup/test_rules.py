"""The rules store, and the file operations that keep a person's edits."""

import hashlib
import json
from pathlib import Path

import pytest

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files
from mozyo_bridge.host.paths import Home
from mozyo_bridge.setup import rules


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


def statuses(home):
    return [preset.status for preset in rules.status(home)]


def workflow(home, preset="redmine"):
    return rules.folder(home, preset) / rules.WORKFLOW


def test_the_commands_install_once_and_report(world):
    before = world.mozyo("rules", "status")
    assert before.returncode == 1
    assert [row.split("\t")[:3] for row in before.stdout.splitlines()] == [
        ["PRESET", "STATUS", "INSTALLED"],
        *([preset, "missing", "-"] for preset in ("asana", "redmine", "none")),
    ]
    lines = world.mozyo("rules", "install").stdout.splitlines()
    assert sorted(lines) == sorted(f"installed: {p}" for p in world.home.glob(".mozyo_bridge/rules/*/*/*"))
    assert len(lines) == 6
    assert world.mozyo("rules", "install").stdout == "rules: already up to date\n"
    after = world.mozyo("rules", "status", "--json")
    assert (after.returncode, {preset["status"] for preset in json.loads(after.stdout)}) == (0, {"ok"})


def test_a_dry_run_writes_nothing(home):
    assert len(rules.install(home, dry_run=True)) == 6
    assert not home.path.exists()


@pytest.mark.parametrize(("label", "status"), [(None, "modified"), ("2026.05.13.2\n", "outdated")])
def test_an_edit_is_reported_and_backed_up(home, label, status):
    rules.install(home)
    workflow(home).write_text("私の規則\n")
    if label:
        workflow(home).with_name("VERSION").write_text(label)
    assert statuses(home) == ["ok", status, "ok"]

    said = rules.install(home)[0]
    assert Path(said.removeprefix("backed up: ")).read_text() == "私の規則\n"
    assert statuses(home) == ["ok"] * 3


def test_a_bom_and_crlf_are_no_edit(home):
    rules.install(home)
    for path in workflow(home).parent.iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert statuses(home) == ["ok"] * 3
    assert rules.install(home) == []


def test_install_mends_a_label_that_is_not_text(home):
    rules.install(home)
    workflow(home).with_name("VERSION").write_bytes(b"\xff\xfe")
    with pytest.raises(MozyoError, match="VERSION is not UTF-8"):
        rules.status(home)
    rules.install(home)
    assert statuses(home) == ["ok"] * 3


def test_uninstall_leaves_only_what_was_edited(home):
    rules.install(home)
    workflow(home).write_text("mine")
    rules.uninstall(home, dry_run=True)
    assert statuses(home) == ["ok", "modified", "ok"]
    rules.uninstall(home)
    assert statuses(home) == ["missing", "modified", "missing"]


def test_uninstall_removes_the_folders_that_it_empties(home):
    rules.install(home)
    rules.uninstall(home)
    assert list(home.path.iterdir()) == []
    assert rules.uninstall(home) == []


def test_a_preset_whose_text_changes_gets_a_new_version():
    """Otherwise every user's untouched copy would show as `modified`."""
    released = {
        "asana": ("2027.01.02", "2f6630ec562b"),
        "redmine": ("2027.01.02", "424739c6be5d"),
        "none": ("2027.01.02", "1c30321f1f76"),
    }
    for preset in rules.PRESETS:
        digest = hashlib.sha256((rules.PACKAGED / preset / rules.WORKFLOW).read_bytes()).hexdigest()
        assert (rules.version_in(rules.PACKAGED / preset), digest[:12]) == released[preset]


def test_a_write_keeps_the_mode_and_the_symlink(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o660)
    link.symlink_to(real)
    files.write_atomic(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o660)
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_backups_in_one_second_are_all_kept_and_stay_private(tmp_path):
    path, copies = tmp_path / "settings", []
    path.touch(mode=0o600)
    for text in "abc":
        path.write_text(text)
        copies.append(files.back_up(path))
    assert [copy.read_text() for copy in sorted(copies)] == ["a", "b", "c"]
    assert {copy.stat().st_mode & 0o777 for copy in copies} == {0o600}
