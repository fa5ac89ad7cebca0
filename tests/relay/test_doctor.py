"""The relay's doctor, version and encoding report."""

import json
import os

import pytest

from mozyo_bridge import __version__
from mozyo_bridge.relay.diagnostics import Diagnostics
from mozyo_bridge.relay.projects import Selection


@pytest.fixture
def tools(project, monkeypatch):
    monkeypatch.chdir(project.root)
    for name in ("PATH", "HOME", "MOZYO_BRIDGE_HOME"):
        monkeypatch.setenv(name, str(project.root.parent))
    monkeypatch.delenv("CODEX_CLI_PATH", raising=False)
    return Diagnostics(Selection())


async def faults(tools, **options):
    report = json.loads(await tools.doctor(output="json", **{"check_cli": False} | options))
    found = [each["code"] for each in report["diagnostics"] if each["level"] != "OK"]
    assert report["summary"]["warn"] + report["summary"]["err"] == len(found)
    return found


async def test_a_new_project_is_healthy(tools):
    assert (await tools.doctor(check_cli=False)).startswith("OK 8 / WARN 0 / ERR 0\n")


@pytest.mark.parametrize(
    ("name", "change", "codes"),
    [
        ("AI_STATE.json", lambda text: "\ufeff" + text, ["bom_detected"]),
        ("AI_STATE.json", lambda text: text[:50], ["encoding_parse", "state_load_fail"]),
        ("AI_STATE.json", lambda text: text.replace('"mode"', '"made"'), ["schema_missing_keys"]),
        ("AI_STATE.json", lambda text: text.replace("[]", "3", 1), ["schema_bad_types", "state_load_fail"]),
        ("AI_STATE.lock", lambda text: str(os.getpid()), ["lock_alive"]),
        ("AI_STATE.lock", lambda text: str(2**31 - 1), ["lock_stale"]),
        ("AI_STATE.lock", lambda text: "x", ["lock_bad_content"]),
        ("AI_STATE.archive.json", lambda text: "{", ["recovery_archive_damaged"]),
    ],
)
async def test_damage_is_named_and_left(project, tools, name, change, codes):
    (project.root / name).write_text(damaged := change(project.state_path.read_text()))
    assert await faults(tools) == codes
    assert (project.root / name).read_text() == damaged


async def test_bad_issues(project, tools):
    issue = {"id": "issue-001", "text": "a"}
    issues = {"known_issues": ["old", issue | {"severity": "high"}], "resolved_issues": [issue]}
    project.state_path.write_text(json.dumps(project.read() | issues))
    assert await faults(tools) == ["issues_non_dict", "issues_bad_severity", "issues_duplicate_id"]


async def test_the_agents_are_looked_for_and_called(tools, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PATH", str(folder := tmp_path_factory.mktemp("bin")))
    for script, found in (
        ("""echo '{"type": "result", "result": "OK"}'""", []),
        ("exit 3", ["ai_call_claude_err"]),
    ):
        (folder / "claude").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "claude").chmod(0o755)
        codes = await faults(tools, check_cli=True, check_ai_call=True)
        assert codes == ["cli_codex_missing", *found, "ai_call_codex_skip"]


async def test_they_answer_without_a_project(project, tools):
    project.state_path.unlink()
    assert await faults(tools) == ["project_unset"]
    assert await faults(tools, project_path="nowhere") == ["project_missing"]
    assert await faults(tools, project_path=".") == ["state_missing"]
    assert tools.version().startswith(f"multiai-relay-mcp v{__version__}\n")
    assert "stdout: " in tools.encoding_report()


def test_the_encoding_report(project, tools):
    (project.root / "HANDOFF.md").write_text("\ufeff" + "あ".encode().decode("cp932", "ignore"))
    (project.root / "cli_config.json").write_bytes("設定".encode("cp932"))
    report = tools.encoding_report()
    assert "HANDOFF.md: UTF-8 + BOM; characters that look garbled: 1" in report
    assert "cli_config.json: not UTF-8" in report
