import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mozyo_bridge.core.debate import Debate, State
from mozyo_bridge.core.findings import Claim
from mozyo_bridge.core.matching import Case, Finding, match, merge, neighbours


def found(name, title="x < 0 is missed", line=5, file="a.py", severity="warning"):
    return Finding(name, name.partition("#")[0], 0, Claim(severity, file, line, title, "detail"))


def test_the_same_title_at_the_same_place_is_one_finding_at_the_graver_severity():
    [case] = match([found("claude#1"), found("codex#1", " X < 0  is missed.", severity="critical")])
    assert (case.agreed, case.by_both, case.lead.claim.severity) == (True, True, "critical")


@pytest.mark.parametrize("other", [{"title": "x > 0 is missed"}, {"line": 6}, {"file": "b.py"}])
def test_anything_less_is_left_to_a_judge(other):
    assert [case.agreed for case in match([found("claude#1"), found("codex#1", **other)])] == [False, False]


def test_two_reviewers_of_one_side_are_not_both_sides():
    [case] = match([found("codex#1"), found("codex#2")])
    assert not case.agreed


def test_neighbours_are_of_the_same_file_and_the_nearest_come_first():
    cases = match(
        [found("claude#1"), found("codex#1", line=90), found("codex#2", line=7), found("codex#3", file="b")]
    )
    assert [finding.id for finding in neighbours(cases[0], cases)] == ["codex#2", "codex#1"]


def test_a_finding_that_was_disputed_is_not_published_as_the_twin_of_another():
    agreed = Case((found("claude#1"),), Debate("claude", State.AGREED), "codex#1")
    disputed = Case((found("codex#1", line=6),), Debate("codex", State.DISPUTED), "claude#1")
    assert merge([agreed, disputed]) == [replace(agreed, same_as=None), replace(disputed, same_as=None)]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from([State.AGREED, State.AGREED, State.FAILED]), st.integers(0, 6)), max_size=6
    )
)
def test_merging_loses_nothing_and_agrees_to_nothing(outcomes):
    cases = [
        Case((found(f"codex#{number}"),), Debate("codex", state), f"codex#{twin}")
        for number, (state, twin) in enumerate(outcomes)
    ]
    after = sorted((finding.id, case.agreed) for case in merge(cases) for finding in case.findings)
    assert after == [(case.lead.id, case.agreed) for case in cases]
