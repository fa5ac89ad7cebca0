from typing import get_args

import pytest

from mozyo_bridge.core.debate import ROUNDS, TABLE, Debate, Move, State
from mozyo_bridge.core.findings import Defence, Judgement, Review, schema


def endings(debate):
    if debate.over:
        yield debate
    for move in get_args(Move):
        if (debate.state, move) in TABLE:
            yield from endings(debate.after(move))


def test_every_way_that_a_debate_can_go():
    assert {" ".join(turn.move for turn in end.turns): end.state for end in endings(Debate("claude"))} == {
        "AGREE": State.AGREED,
        "FAIL": State.FAILED,
        "DISAGREE WITHDRAW": State.WITHDRAWN,
        "DISAGREE FAIL": State.FAILED,
        "DISAGREE ARGUE AGREE": State.AGREED,
        "DISAGREE ARGUE DISAGREE": State.DISPUTED,
        "DISAGREE ARGUE FAIL": State.FAILED,
    }


@pytest.mark.parametrize(("proposer", "judge"), [("claude", "codex"), ("codex", "claude")])
def test_the_sides_take_turns_for_two_rounds(proposer, judge):
    argued = Debate(proposer).after("DISAGREE").after("ARGUE")
    assert argued.round == ROUNDS
    assert [turn.side for turn in argued.after("DISAGREE").turns] == [judge, proposer, judge]


@pytest.mark.parametrize("answer", [Review, Judgement, Defence])
def test_schemas_are_strict(answer):
    waiting = [schema(answer)]
    assert waiting[0]["type"] == "object"
    for node in waiting:
        assert "type" in node or "anyOf" in node
        if properties := node.get("properties"):
            assert (node["required"], node["additionalProperties"]) == (list(properties), False)
            waiting += properties.values()
        waiting += [node["items"]] if "items" in node else node.get("anyOf", [])
