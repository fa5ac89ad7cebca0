"""Which findings are one problem.

A wrong merge would publish as agreed what only one side said, so nearness never merges. Findings are one
when they have the same place and title, or when a judge has named one as the other and both were agreed.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mozyo_bridge.core.debate import Debate, State
from mozyo_bridge.core.findings import SEVERITIES, Claim, Side
from mozyo_bridge.core.text import fold

NEIGHBOURS = 12


class Finding(Struct, frozen=True):
    id: str
    side: Side
    part: int
    """The index of the part of the diff that its reviewer was reading."""
    claim: Claim


class Case(Struct, frozen=True):
    """One problem, with every finding that describes it, the gravest first."""

    findings: tuple[Finding, ...]
    debate: Debate
    same_as: str | None = None

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def by_both(self) -> bool:
        return len({finding.side for finding in self.findings}) > 1

    @property
    def agreed(self) -> bool:
        return self.debate.state is State.AGREED


def match(findings: Iterable[Finding]) -> list[Case]:
    """A case per problem, as far as text can tell. Those that both sides found need no debate."""
    groups: dict[object, list[Finding]] = {}
    for finding in sorted(findings, key=rank):
        claim = finding.claim
        words = fold(claim.title).rstrip(".。").split()
        groups.setdefault((claim.file, claim.line, *words), []).append(finding)
    cases = [Case(tuple(group), Debate(group[0].side)) for group in groups.values()]
    return [
        replace(case, debate=Debate(case.lead.side, State.AGREED)) if case.by_both else case for case in cases
    ]


def neighbours(case: Case, cases: Sequence[Case]) -> list[Finding]:
    """What this case's judge is shown as possibly the same: the nearest others in its file."""
    here = case.lead.claim
    others = [other.lead for other in cases if other is not case and other.lead.claim.file == here.file]
    return sorted(others, key=lambda other: abs(other.claim.line - here.line))[:NEIGHBOURS]


def merge(cases: Sequence[Case]) -> list[Case]:
    """After the debates: join the agreed cases that a judge named as the same."""
    groups = {case.lead.id: [case] for case in cases}
    for case in cases:
        ours, theirs = groups[case.lead.id], groups.get(case.same_as or "")
        if theirs and theirs is not ours and case.agreed and theirs[0].agreed:
            ours += theirs
            groups.update({member.lead.id: ours for member in theirs})
    joined = (_join(group) for name, group in groups.items() if group[0].lead.id == name)
    return sorted(joined, key=lambda case: rank(case.lead))


def _join(cases: list[Case]) -> Case:
    findings = sorted((finding for case in cases for finding in case.findings), key=rank)
    return Case(tuple(findings), min(cases, key=lambda case: rank(case.lead)).debate)


def rank(finding: Finding) -> tuple[int, str, int, str]:
    claim = finding.claim
    return SEVERITIES.index(claim.severity), claim.file, claim.line, finding.id
