"""What a review comes to."""

from msgspec import Struct

from mozyo_bridge.core.debate import State
from mozyo_bridge.core.findings import SEVERITIES, Severity
from mozyo_bridge.core.matching import Case, Finding


class Result(Struct, frozen=True):
    title: str
    parts: int
    """How many parts of the diff there were to read."""
    cases: tuple[Case, ...] = ()
    dropped: tuple[Finding, ...] = ()
    """They point at no place in the code."""
    skipped: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    """One for each question that got no usable answer."""

    @property
    def complete(self) -> bool:
        return not self.problems

    @property
    def findings(self) -> list[Case]:
        return [case for case in self.cases if case.agreed]

    @property
    def withdrawn(self) -> list[Case]:
        return [case for case in self.cases if case.debate.state is State.WITHDRAWN]

    @property
    def unresolved(self) -> list[Case]:
        return [case for case in self.cases if case.debate.state not in (State.AGREED, State.WITHDRAWN)]

    def reaches(self, severity: Severity) -> bool:
        """Whether an agreed finding is this grave or graver."""
        grave = SEVERITIES[: SEVERITIES.index(severity) + 1]
        return any(case.lead.claim.severity in grave for case in self.findings)
