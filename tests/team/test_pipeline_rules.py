"""Pipeline files, and the rules of a run, with values."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mozyo_bridge.core import run as rules
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pipeline import Step, parse
from mozyo_bridge.core.run import Event, State
from mozyo_bridge.team import pipelines

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def step(name, **keys):
    return {"name": name, "to": "x", "text": "Go."} | keys


def begin(*steps, title="Title"):
    return rules.advance(rules.begin(7, "/p", title, parse({"step": list(steps)}, "p.toml")), 0)


def then(run, name, event, report=""):
    return rules.advance(rules.apply(run, name, event, report), 0)


@pytest.mark.parametrize(
    ("second", "said"),
    [
        (step("b", tiemout=1), "(b): Object contains unknown field `tiemout`"),
        (step(" Ａ "), "(a): step 1 has the same name"),
        (step("b", after=["b"]), "(b): it is in a cycle (b -> b)"),
        (step("b", after="c"), "(b): `after` names 'c'"),
        (step("b", back_to="a", after=[]), "(b): `back_to` names 'a'"),
        (step("b", gate=True), "(b): give it exactly one of"),
        (step("b", text=" "), "(b): give it a `text`"),
        (step("b", text="{{report.b}}"), "(b): its text has {{report.b}}"),
        (step("b", rounds=0), "(b): Expected `int` >= 1 - at `$.rounds`"),
        (step("b", timeout_minutes=float("nan")), "(b): Expected `float` > 0.0"),
        (step("b; rm"), "(b; rm): make its name of"),
    ],
)
def test_a_mistake_is_named_with_its_place(second, said):
    with pytest.raises(MozyoError) as refused:
        parse({"step": [step("a"), second]}, "p.toml")
    assert f"p.toml, step 2 {said}" in str(refused.value)


def test_a_file_saved_on_windows_is_the_same_pipeline(tmp_path):
    text = '[[step]]\nname = "実装"\nto = "Codegen "\ntext = """\n一\n{{ Title }}"""\n'
    (tmp_path / "p.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert pipelines.load(str(tmp_path / "p.toml"), "/").steps == parse(tomllib.loads(text), "").steps


def test_values_stay_plain_text():
    later = step("b", text="{{title}} {{report.a}} on {{branch}} ${{ env.X }} {y}")
    run = then(begin(step("a"), later, title="$(x) {{run}} 認証"), "a", Event.COMPLETE, r"\1 {{title}}")
    assert run.text("b") == r"$(x) {{run}} 認証 \1 {{title}} on feature/run-7-x-run ${{ env.X }} {y}"


def test_a_join_waits_for_every_branch():
    run = begin(step("a"), step("b", after=[]), step("join", after=["a", "b"]))
    assert run.those(State.RUNNING) == ["a", "b"]
    assert (run := then(run, "b", Event.COMPLETE)).those(State.RUNNING) == ["a"]
    assert then(run, "a", Event.COMPLETE).those(State.RUNNING) == ["join"]


def test_a_review_sends_work_back_until_its_rounds_are_used():
    run = begin(step("code"), step("review", back_to="code", rounds=2))
    run = then(then(run, "code", Event.COMPLETE), "review", Event.ERROR, "No tests.")
    assert (run.those(State.RUNNING), run.text("code")[-9:], run.notices) == (["code"], "No tests.", ())
    run = then(then(run, "code", Event.COMPLETE), "review", Event.ERROR, "Still none.")
    assert run.state is State.FAILED
    assert run.notices == ("run 7 (Title) failed at step review: round 2 of 2 ended with: Still none.",)


def test_an_approval_does_not_cover_later_work():
    run = begin(step("code"), {"name": "gate", "gate": True}, step("check", back_to="code"))
    for name, event in ("code", Event.COMPLETE), ("gate", Event.APPROVE), ("check", Event.ERROR):
        run = then(run, name, event)
    assert then(run, "code", Event.COMPLETE).state is State.WAITING


@pytest.mark.parametrize(("on_timeout", "state"), [("fail", State.FAILED), ("alert", State.RUNNING)])
def test_time_runs_once_an_agent_has_the_step(on_timeout, state):
    run = begin(step("a", timeout_minutes=2, on_timeout=on_timeout))
    assert rules.advance(run, 1e9) == run
    run = run.having("a", since=10)
    assert rules.advance(run, 129) == run
    run = rules.advance(rules.advance(run, 130), 999)
    assert (run.state, ["more than 2 min" in notice for notice in run.notices]) == (state, [True])


NAMES = st.sampled_from(["a", "b", "A", ""])
VALUES = NAMES | st.lists(NAMES, max_size=2) | st.booleans() | st.integers() | st.floats() | st.text()


@seeded
@given(
    st.lists(st.tuples(NAMES, st.dictionaries(st.sampled_from(Step.__struct_fields__), VALUES, max_size=2)))
)
def test_any_file_is_refused_or_can_start(tables):
    try:
        run = begin(*(step(name) | keys for name, keys in tables))
    except MozyoError as error:
        assert str(error).startswith("p.toml")
    else:
        assert run.those(State.RUNNING, State.WAITING)


@seeded
@given(st.data())
def test_every_run_ends_and_no_step_starts_early(data):
    steps = []
    for name in "abcdef":
        after = data.draw(st.lists(st.sampled_from([s["name"] for s in steps]), max_size=2)) if steps else []
        gate = {"name": name, "gate": True, "after": after}
        steps.append(data.draw(st.sampled_from([gate, step(name, after=after, back_to="".join(after[:1]))])))
    run = begin(*steps)
    while not run.ended:
        for name in run.those(State.RUNNING, State.WAITING, State.DONE):
            assert run.pipeline.earlier()[name] <= set(run.those(State.DONE))
        name = data.draw(st.sampled_from(run.those(State.RUNNING, State.WAITING)))
        event = data.draw(st.sampled_from([Event.COMPLETE, Event.ERROR]))
        if run.pipeline.steps[name].gate:
            assert then(run, name, event) == run
            event = Event.APPROVE
        run = then(run, name, event)
    assert not run.those(State.RUNNING, State.WAITING, State.PENDING)
