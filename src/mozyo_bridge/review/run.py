"""A review from its targets to its report. The command, the MCP job and the pipeline action all call this."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mozyo_bridge.core import review_plan
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import PAIR
from mozyo_bridge.core.verdict import Result
from mozyo_bridge.host import headless, paths
from mozyo_bridge.review import posting, progress, report, session
from mozyo_bridge.review.collect import open_change


class Request(Struct, frozen=True):
    folder: Path
    targets: Sequence[str] = ()
    focus: Sequence[str] = ()
    lang: Literal["en", "ja"] = "en"
    resume: bool = False
    timeout: float = session.TIMEOUT
    """For each answer, in seconds."""
    post: bool = False


class Reviewed(Struct, frozen=True):
    result: Result
    markdown: str
    comment: str = ""
    """Where the report was posted."""

    def check_complete(self) -> None:
        if not self.result.complete:
            problems = "; ".join(self.result.problems)[:2000]
            raise MozyoError(f"the review is incomplete: {problems}. Mend that, then resume it")


def check_agents() -> None:
    if missing := [name for name in PAIR if not headless.Agent(name).program()]:
        raise MozyoError(f"a review needs both agents; install {' and '.join(missing)}, or check PATH")


async def plan(request: Request) -> review_plan.Plan:
    async with open_change(request.folder, request.targets, checkout=False) as change:
        return review_plan.plan(change, request.focus)


async def review(request: Request, show: Callable[[Reviewed], None] | None = None) -> Reviewed:
    """`show` means that a person is watching. It gets the report before a failure to post could lose it."""
    if not request.timeout > 0:
        raise MozyoError("--timeout must be a number of seconds above 0")
    check_agents()
    async with open_change(request.folder, request.targets) as change:
        if request.post:
            posting.destination(change)
        planned = review_plan.plan(change, request.focus)
        reviewers = [assignment.name for assignment in planned.assignments()]
        async with progress.display(reviewers) if show else nullcontext() as tell:
            result = await session.review(
                change,
                planned,
                home=paths.Home(),
                resume=request.resume,
                lang=request.lang,
                progress=tell,
                timeout=request.timeout,
            )
        done = Reviewed(result, report.markdown(result, request.lang))
        if show:
            show(done)
        if request.post and result.complete:
            return Reviewed(result, done.markdown, await posting.post(change, done.markdown))
        return done
