"""Routers, the manifest, drift, and the commands that mend it."""

import hashlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.paths import Home
from mozyo_bridge.setup import rules, scaffold


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "rules $HOME")
    rules.install(home)
    return home


@pytest.fixture
def target(tmp_path):
    (target := tmp_path / "私の project's").mkdir()
    return target


@pytest.fixture
def project(target, home):
    scaffold.write("redmine", target, home)
    return target


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def amend(project, **changes):
    path = project / scaffold.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def backups(project):
    return {path.name.partition(".bak.")[0]: path.read_text() for path in project.rglob("*.bak.*")}


def mend(world, project, home):
    [command] = scaffold.remedies(scaffold.status(project, home), project, home)
    done = world.run("sh", "-c", command)
    assert done.returncode == 0, done.stderr
    report = scaffold.status(project, home)
    assert (report["clean"], report["preset"]) == (True, "redmine")
    assert scaffold.remedies(report, project, home) == []


@pytest.mark.parametrize("preset", rules.PRESETS)
def test_the_routers_and_the_manifest(preset, target, home):
    names = ("AGENTS.md", "CLAUDE.md", ".mozyo-bridge/scaffold.json")
    assert scaffold.write(preset, target, home) == [f"wrote: {target / name}" for name in names]
    agents, claude, manifest = ((target / name).read_text() for name in names)
    rule_path = f"${{MOZYO_BRIDGE_HOME:-~/.mozyo_bridge}}/rules/presets/{preset}/agent-workflow.md"
    assert json.loads(manifest) == {
        "schema_version": 2,
        "mode": "central",
        "preset": preset,
        "preset_version": rules.status_of(home, preset).packaged,
        "preset_hash": sha256(rules.folder(home, preset) / rules.WORKFLOW),
        "generated_by": f"mozyo-bridge {scaffold.__version__}",
        "rule_path": rule_path,
        "files": {name: {"sha256": sha256(target / name)} for name in names[:2]},
    }
    assert rule_path in agents and rule_path in claude
    assert "@AGENTS.md" in claude.splitlines()
    assert ("ticket" in claude) == (preset != "none")
    assert str(target.parent) not in agents + claude + manifest
    assert scaffold.status(target, home)["clean"]


def test_the_commands(world, home):
    def run(*words):
        return world.mozyo("scaffold", *words, "--home", home.path)

    assert run("rules", "asana").returncode == 0
    clean = run("status")
    assert (clean.returncode, clean.stdout.splitlines()[-1]) == (0, "result: clean")
    (world.project / "CLAUDE.md").unlink()
    drifted = run("status", "--json", "--repo", world.project)
    assert drifted.returncode == 1
    assert [file["status"] for file in json.loads(drifted.stdout)["files"]] == ["ok", "missing"]
    assert "result: drift detected\n  - CLAUDE.md is gone\n  - run: mozyo scaffold" in run("status").stdout
    typo = run("rules", "asana", "--target", "nowhere")
    assert (typo.returncode, "is not a folder" in typo.stderr) == (2, True)


def test_the_preset_must_be_installed(target, tmp_path):
    with pytest.raises(MozyoError, match="mozyo rules install --home"):
        scaffold.write("none", target, Home(tmp_path / "empty"))
    assert not list(target.iterdir())


def test_an_existing_router_stops_a_write_but_not_a_preview(target, home):
    (target / "CLAUDE.md").write_text("mine")
    with pytest.raises(MozyoError, match="--backup"):
        scaffold.write("none", target, home)
    for flags in ({}, {"backup": True}, {"force": True}):
        assert f"would write: {target}/CLAUDE.md" in scaffold.write(
            "none", target, home, dry_run=True, **flags
        )
    assert [path.read_text() for path in target.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("flag", "kept"), [("force", {"CLAUDE.md"}), ("backup", {"AGENTS.md", "CLAUDE.md", "scaffold.json"})]
)
def test_an_edit_survives_either_way_of_replacing(project, home, flag, kept):
    (project / "CLAUDE.md").write_text("mine")
    scaffold.write("asana", project, home, **{flag: True})
    assert set(backups(project)) == kept
    assert backups(project)["CLAUDE.md"] == "mine"
    assert scaffold.status(project, home)["clean"]


@pytest.mark.parametrize("name", ["AGENTS.md", ".mozyo-bridge"])
def test_a_symlink_cannot_lead_a_write_out_of_the_project(target, home, tmp_path, name):
    (target / name).symlink_to(tmp_path / "outside")
    with pytest.raises(MozyoError, match="leads outside"):
        scaffold.write("none", target, home, force=True)
    assert not (tmp_path / "outside").exists()
    assert len(list(target.iterdir())) == 1


def test_routers_that_are_one_file_stay_one(target, home):
    (target / "AGENTS.md").write_text("mine")
    (target / "CLAUDE.md").symlink_to("AGENTS.md")
    scaffold.write("redmine", target, home, backup=True)
    assert (target / "CLAUDE.md").is_symlink()
    assert "@AGENTS.md" not in (target / "AGENTS.md").read_text()
    assert scaffold.status(target, home)["clean"]


def test_a_checkout_with_a_bom_crlf_and_trailing_space_is_clean(project, home):
    before = scaffold.status(project, home)
    for path in (project / name for name in (*scaffold.ROUTERS, scaffold.MANIFEST)):
        path.write_text(path.read_text() + " \n", encoding="utf-8-sig", newline="\r\n")
    assert scaffold.status(project, home) == before


@pytest.mark.parametrize(
    ("changes", "central"),
    [
        ({"preset_hash": "0" * 64, "preset_version": "1"}, "drifted-content"),
        ({"preset_version": "1"}, "drifted-version"),
        ({"schema_version": 1, "preset_hash": None}, "ok-version-only"),
        ({"schema_version": 1, "preset_hash": None, "preset_version": "1"}, "drifted-version"),
    ],
)
def test_central_drift(project, home, changes, central):
    amend(project, **changes)
    report = scaffold.status(project, home)
    assert (report["central_status"], report["clean"]) == (central, False)


def test_a_first_schema_manifest_may_lack_hashes(project, home):
    amend(project, schema_version=1, files={})
    assert {file["status"] for file in scaffold.status(project, home)["files"]} == {"manifest-missing-hash"}


@pytest.mark.parametrize(
    "text",
    [b"", b"[]", b"\xff", b'{"preset": "jira"}', b'{"preset": "none", "schema_version": 2}', b'{"x":' * 9999],
    ids=range(6),
)
def test_an_invalid_manifest_is_reported(project, home, text):
    (project / scaffold.MANIFEST).write_bytes(text)
    report = scaffold.status(project, home)
    assert (report["manifest"], report["clean"], bool(report["error"])) == ("invalid", False, True)


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(
        st.sampled_from(["preset", "schema_version", "preset_version", "preset_hash", "files"]),
        st.recursive(
            st.none() | st.integers(0, 3) | st.text(max_size=3),
            lambda inner: st.dictionaries(st.sampled_from(["AGENTS.md", "sha256"]), inner),
            max_leaves=3,
        ),
    )
)
def test_any_damaged_manifest_gets_a_report_and_a_remedy(project, home, fields):
    (project / scaffold.MANIFEST).write_text(json.dumps({"preset": "redmine"} | fields))
    [command] = scaffold.remedies(scaffold.status(project, home), project, home)
    assert command.startswith("mozyo scaffold rules redmine --backup ")


def test_one_command_updates_a_project_and_a_store_of_0_2_0(world, project, home):
    workflow = rules.folder(home, "redmine") / rules.WORKFLOW
    workflow.with_name("VERSION").write_text("2026.05.13.2\n")
    for path in (workflow, project / "AGENTS.md", project / "CLAUDE.md"):
        path.write_text("以前の文面\n")
    amend(
        project,
        generated_by="mozyo-bridge 0.2.0",
        preset_version="2026.05.13.2",
        preset_hash=sha256(workflow),
        files={name: {"sha256": sha256(project / name)} for name in scaffold.ROUTERS},
    )
    assert scaffold.status(project, home)["clean"]
    mend(world, project, home)


def test_the_remedy_installs_a_missing_preset(world, project, home):
    rules.uninstall(home)
    assert scaffold.status(project, home)["central_status"] == "missing"
    mend(world, project, home)


def test_the_remedy_adopts_an_edited_preset(world, project, home):
    workflow = rules.folder(home, "redmine") / rules.WORKFLOW
    workflow.write_text("our rules")
    mend(world, project, home)
    assert workflow.read_text() == "our rules"
