"""Reading team files."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mozyo_bridge.core import teamfile
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import is_tmux_target
from mozyo_bridge.core.text import fold
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.host.teams import Teams
from mozyo_bridge.team import blueprints

KINDS = ("claude", "codex")
A = '[[agent]]\nname = "a"\nkind = "claude"\n'


@pytest.fixture
def load(tmp_path, monkeypatch):
    """`load(name)` for the repository `repo`, which nobody trusts."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "repo").mkdir()
    store = Store(Home(tmp_path / "home"))
    crew = SimpleNamespace(profiles=KINDS, store=store, teams=Teams(store))
    yield lambda named: blueprints.load(crew, tmp_path / "repo", named and str(named), lambda _: False)
    store.close()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (A + "colour = 1", r"unknown field `colour` - at `\$.agent\[0\]`"),
        (A + A.replace('"a"', '"Ａ "'), r"duplicate name 'Ａ'.*agent\[0\].*agent\[1\].name"),
        (A + "count = 2\n" + A.replace('"a"', '"a-2"'), "duplicate name 'a-2'"),
        (A + '[[pane]]\nname = "a"\ncommand = "top"', r"duplicate name.*pane\[0\]"),
        (A.replace("claude", "gemini"), r"not one of claude, codex - at `\$.agent\[0\].kind`"),
        (A.replace('"a"', '"../a"'), r"agent\[0\].name"),
        (A.replace('"a"', '"1"'), "not a number"),
        (A + "count = 1000000000", r"agent\[0\].count"),
        (A + 'args = "--model x"', r"agent\[0\].args"),
        (A + 'args = ["\\u0000"]', r"agent\[0\].args\[0\]"),
        (A + 'env = {"A; id" = "1"}', r"agent\[0\].env"),
        ('conductor = "b"\n' + A, "no agent is named 'b'"),
        ('layout = "grid"\n' + A, "neither windows nor tiled"),
        ("", "1 to 64 agents"),
        (A + "role =", "line 4"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, tmp_path, text, said):
    (file := tmp_path / "team.toml").write_text(text + "\n")
    with pytest.raises(MozyoError, match=f"team.toml.*{said}"):
        load(file)


def test_a_file_as_people_save_it_means_the_same(load, tmp_path):
    (clean := tmp_path / "clean.toml").write_text('layout = "tiled"\n' + A)
    loose = 'layout = "Tiled"\n' + A.replace('"a"', '" a "').replace("claude", "Claude ")
    (saved := tmp_path / "saved.toml").write_text(loose, encoding="utf-8-sig", newline="\r\n")
    assert load(saved) == load(clean)


def test_presets_and_the_users_own(load, tmp_path):
    assert [agent.name for agent in load(None).agent] == ["claude", "codex"]
    assert load("Squad").conductor == "conductor"
    (own := tmp_path / "config/mozyo-bridge/teams/mine.toml").parent.mkdir(parents=True)
    own.write_text(A + 'args = ["-x"]')
    assert load("mine").agent[0].args == ("-x",)
    with pytest.raises(MozyoError, match="the presets are pair, squad, mine"):
        load("nothing")


def test_a_named_file_of_the_repository_needs_trust_only_if_it_can_run_programs(load, tmp_path):
    (file := tmp_path / "repo/crew.toml").write_text(A)
    assert load(file).agent[0].name == "a"
    for more in ('args = ["-x"]', 'env.A = "1"', '[[pane]]\nname = "p"\ncommand = "top"'):
        file.write_text(A + more)
        with pytest.raises(MozyoError, match="not trusted"):
            load(file)
    outside = file.rename(tmp_path / "outside.toml")
    assert load(tmp_path / "repo/../outside.toml").pane
    file.symlink_to(outside)
    with pytest.raises(MozyoError, match="not trusted"):
        load(file)


@settings(derandomize=True, max_examples=150, database=None)
@given(st.lists(st.tuples(st.text("aAａ1-_ ./:%指", max_size=4), st.integers(1, 3)), min_size=1, max_size=4))
def test_names_that_pass_are_distinct_and_never_tmux_syntax(entries):
    agents = tuple(teamfile.Agent(name, "claude", count=count) for name, count in entries)
    try:
        names = [agent.name for agent in teamfile.expand(teamfile.TeamFile(agent=agents), KINDS).agent]
    except MozyoError as error:
        assert "`$.agent[" in str(error)
        return
    assert len(set(map(fold, names))) == sum(count for _, count in entries)
    assert not any(is_tmux_target(name) or name.isdigit() or "/" in name for name in names)
