"""One review: both sides read the change alone, then debate what only one of them found."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.core import matching
from mozyo_bridge.core.change import Change
from mozyo_bridge.core.debate import State
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.findings import Claim, Defence, Judgement, Review, Side
from mozyo_bridge.core.matching import Case, Finding
from mozyo_bridge.core.review_plan import Assignment, Plan
from mozyo_bridge.core.verdict import Result
from mozyo_bridge.host import headless
from mozyo_bridge.host.paths import Home
from mozyo_bridge.review import report
from mozyo_bridge.review.answers import Answers, Ask, Nonsense, Progress, Question
from mozyo_bridge.review.places import Places
from mozyo_bridge.review.questions import Prompts

TIMEOUT = 900.0
"""Seconds for one answer."""


async def review(
    change: Change,
    plan: Plan,
    *,
    home: Home,
    resume: bool = False,
    lang: str = "en",
    progress: Progress | None = None,
    timeout: float = TIMEOUT,
    ask: Ask = headless.ask,
) -> Result:
    progress = progress or (lambda reviewer, line: None)
    prompts = Prompts(change, plan.parts, report.words(lang)["language"])
    answers = Answers(change, home, ask, progress, resume=resume, timeout=timeout)
    session = _Session(plan, prompts, answers, Places(change), progress)
    cases = matching.match(await session.read())
    # With a reviewer missing we cannot tell what is one-sided, so the debates wait for a resumed run.
    if not session.problems:
        cases = await gather([partial(session.debate, case, cases) for case in cases])
    return Result(
        title=change.title,
        parts=len(plan.parts),
        cases=tuple(matching.merge(cases)),
        dropped=tuple(session.dropped),
        skipped=tuple(plan.skipped),
        problems=tuple(sorted(session.problems)),
    )


class _Session:
    def __init__(
        self, plan: Plan, prompts: Prompts, answers: Answers, places: Places, progress: Progress
    ) -> None:
        self._prompts, self._answers, self._places, self._progress = prompts, answers, places, progress
        self._assignments, self._parts = plan.assignments(), len(plan.parts)
        self.problems: list[str] = []
        self.dropped: list[Finding] = []

    async def read(self) -> list[Finding]:
        """Ids follow the plan, not the order of arrival, so that a resumed run builds the same prompts."""
        readings = [(assignment, part) for part in range(self._parts) for assignment in self._assignments]
        reviews = await gather([partial(self._read, *reading) for reading in readings])
        findings, numbers = [], Counter[Side]()
        for (assignment, part), claims in zip(readings, reviews, strict=True):
            side = assignment.agent
            for claim in claims:
                numbers[side] += 1
                finding = Finding(f"{side}#{numbers[side]}", side, part, claim)
                if file := self._places.find(claim.file, claim.line):
                    findings.append(replace(finding, claim=replace(claim, file=file)))
                else:
                    self.dropped.append(finding)
        return findings

    async def _read(self, assignment: Assignment, part: int) -> Sequence[Claim]:
        task = f"reviewing part {part + 1} of {self._parts}"
        self._progress(assignment.name, task)
        try:
            answer = await self._answers.get(
                Question(assignment, self._prompts.review(assignment, part)), Review
            )
        except MozyoError as error:
            self._fail(assignment, task, error)
            return ()
        self._progress(assignment.name, f"{task}: {len(answer.findings)} found")
        return answer.findings

    async def debate(self, case: Case, cases: Sequence[Case]) -> Case:
        neighbours = matching.neighbours(case, cases)
        while not case.debate.over:
            case = await self._turn(case, neighbours)
        return case

    async def _turn(self, case: Case, neighbours: Sequence[Finding]) -> Case:
        debate, claim = case.debate, case.lead.claim
        speaker = next(assignment for assignment in self._assignments if assignment.agent == debate.speaker)
        question = Question(speaker, self._prompts.debate(case.lead, debate, neighbours))
        check = partial(self._check, neighbours)
        task = f"debating {claim.file}:{claim.line}, round {debate.round}"
        self._progress(speaker.name, task)
        answer: Judgement | Defence
        try:
            if debate.state is State.CHALLENGED:
                answer = await self._answers.get(question, Defence, check)
            else:
                answer = await self._answers.get(question, Judgement, check)
                case = replace(case, same_as=answer.same_as)
        except MozyoError as error:
            self._fail(speaker, task, error)
            return replace(case, debate=debate.after("FAIL"))
        self._progress(speaker.name, f"{task}: {answer.verdict}")
        return replace(case, debate=debate.after(answer.verdict, answer.evidence))

    def _check(self, neighbours: Sequence[Finding], answer: Judgement | Defence) -> None:
        if not self._places.find(answer.evidence.file, answer.evidence.line):
            raise Nonsense("its evidence points at a file or line that does not exist")
        named = answer.same_as if isinstance(answer, Judgement) else None
        if named and all(named != neighbour.id for neighbour in neighbours):
            raise Nonsense("`same_as` is not the id of a neighbouring finding")

    def _fail(self, assignment: Assignment, task: str, error: MozyoError) -> None:
        self.problems.append(f"{assignment.name}, {task}: {error}")
        self._progress(assignment.name, f"failed: {error}")
