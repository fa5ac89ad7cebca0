"""The debate state table.

A finding that only one side made is judged by the other. If the judge disagrees, the proposer withdraws
it or argues, and an argument opens the second and last round. Only an AGREE leads to agreement.
"""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from mozyo_bridge.core.findings import OTHER, Evidence, Side

ROUNDS = 2
Move = Literal["AGREE", "DISAGREE", "WITHDRAW", "ARGUE", "FAIL"]


class State(StrEnum):
    PROPOSED = "proposed"
    CHALLENGED = "challenged"
    ARGUED = "argued"
    AGREED = "agreed"
    WITHDRAWN = "withdrawn"
    DISPUTED = "disputed"
    FAILED = "failed"


TABLE: dict[tuple[State, Move], State] = {
    (State.PROPOSED, "AGREE"): State.AGREED,
    (State.PROPOSED, "DISAGREE"): State.CHALLENGED,
    (State.PROPOSED, "FAIL"): State.FAILED,
    (State.CHALLENGED, "WITHDRAW"): State.WITHDRAWN,
    (State.CHALLENGED, "ARGUE"): State.ARGUED,
    (State.CHALLENGED, "FAIL"): State.FAILED,
    (State.ARGUED, "AGREE"): State.AGREED,
    (State.ARGUED, "DISAGREE"): State.DISPUTED,
    (State.ARGUED, "FAIL"): State.FAILED,
}


class Turn(Struct, frozen=True):
    side: Side
    move: Move
    evidence: Evidence | None = None


class Debate(Struct, frozen=True):
    proposer: Side
    state: State = State.PROPOSED
    turns: tuple[Turn, ...] = ()

    @property
    def over(self) -> bool:
        return all(state is not self.state for state, _ in TABLE)

    @property
    def speaker(self) -> Side:
        return self.proposer if self.state is State.CHALLENGED else OTHER[self.proposer]

    @property
    def round(self) -> int:
        return len(self.turns) // 2 + 1

    def after(self, move: Move, evidence: Evidence | None = None) -> "Debate":
        turns = (*self.turns, Turn(self.speaker, move, evidence))
        return Debate(self.proposer, TABLE[self.state, move], turns)
