import pytest

from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.project import Project


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("MULTIAI_LANG", "en")


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project")
    project.root.mkdir()
    project.create("demo")
    return project


@pytest.fixture
def caller(project):
    return Caller(project)
