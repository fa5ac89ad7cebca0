"""Which project a call is for."""

import json

import pytest

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import sessions
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.projects import Selection


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MULTIAI_LANG", "en")
    monkeypatch.chdir(tmp_path)
    for name in ("shop/src", "blog"):
        (tmp_path / name).mkdir(parents=True)
    return tmp_path.resolve()


def test_switching_creates_selects_and_remembers(home):
    selection = Selection()
    assert "Created" in selection.switch_project("~/shop", "売店")
    selection.switch_project(str(home / "blog"), "blog")
    assert "売店" in selection.switch_project(str(home / "shop"), "ignored")
    assert len(sessions.names(selection.resolve(""))) == 1
    registry = json.loads((home / ".multiai_projects.json").read_bytes())
    assert [entry["project_name"] for entry in registry] == ["売店", "blog"]
    assert json.loads((home / ".multiai_current_project.json").read_bytes())["path"] == str(home / "shop")
    assert selection.list_projects().startswith("1. 売店")


def test_the_call_comes_before_the_default_and_that_before_the_folder(home, monkeypatch):
    Project(home / "shop").create("shop")
    monkeypatch.chdir(home / "shop" / "src")
    selection = Selection()
    assert selection.resolve("").root == home / "shop"
    selection.switch_project(str(home / "blog"), "blog")
    assert selection.resolve("..").root == home / "shop"
    assert selection.resolve("").root == home / "blog"


def test_other_projects_are_only_suggested(home):
    Selection().switch_project(str(home / "shop" / "src"), "used elsewhere")
    Project(home / "blog").create("below")
    with pytest.raises(MozyoError, match="No project is selected") as refused:
        Selection().resolve("")
    assert str(refused.value).endswith(f"- {home}/shop/src\n- {home}/blog")
    assert Selection().current_project() == str(refused.value)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("shop", "absolute"), ("", "absolute"), ("~/no", "not a folder"), ("~/shop", "project_name")],
)
def test_a_refused_switch_selects_nothing(home, path, cause):
    selection = Selection()
    with pytest.raises(MozyoError, match=cause):
        selection.switch_project(path)
    assert selection.find() is None


def test_a_damaged_project_is_selected_so_that_it_can_be_restored(home):
    (state := home / "shop" / "AI_STATE.json").write_text("{")
    selection = Selection()
    with pytest.raises(MozyoError, match="not valid JSON"):
        selection.switch_project("~/shop", "shop")
    assert (selection.resolve("").root, state.read_text()) == (home / "shop", "{")


@pytest.mark.parametrize("damage", ["{", "3", '[1, {"path": 2}]', '[{"path": "\\u0000"}]'])
def test_a_damaged_registry_stops_nothing(home, damage):
    (home / ".multiai_projects.json").write_text(damage)
    assert "No project is selected" in Selection().current_project()
    Selection().switch_project("~/shop", "shop")
    assert Selection().list_projects().startswith("1. shop")
