"""What the commands that send have in common: their flags, and how an outcome ends the program."""

import sys
from collections.abc import Awaitable, Callable
from typing import Annotated, Literal, NamedTuple

import trio
from cyclopts import Parameter

from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.core.message import Mode, Options, Outcome, Status
from mozyo_bridge.core.text import MAX_BYTES, one_line
from mozyo_bridge.handoff import record

RecordFormat = Literal["both", "json", "text"]
_EXIT = {Status.BLOCKED: 2, Status.UNCERTAIN: 3}


@Parameter(name="*", group="Delivery")
class Delivery(NamedTuple):
    key: Annotated[str | None, Parameter(help="Make a repeat of this call do nothing.")] = None
    no_defer: Annotated[bool, Parameter(help="Fail if the message cannot go out now.")] = False
    wait: Annotated[bool, Parameter(help="If the message is held, stay until it ends.")] = False
    force: Annotated[bool, Parameter(help="Trust the screen of an unknown program; never a shell.")] = False
    landing_timeout: Annotated[float, Parameter(help="Seconds for a paste to show.")] = 5.0
    submit_delay: Annotated[float, Parameter(help="Seconds between the paste and the submit key.")] = 0.0
    read_lines: Annotated[int | None, Parameter(help="Lines of history in printed captures.")] = None

    def options(self, mode: Mode = "standard") -> Options:
        return Options(
            mode, self.force, not self.no_defer, self.wait, self.key, self.landing_timeout, self.submit_delay
        )


async def conclude(send: Callable[[Crew], Awaitable[Outcome]], show: Callable[[Outcome], None]) -> int:
    """Send, show the outcome and give the exit code. An interrupted send has a true outcome too."""
    async with open_crew() as crew:
        try:
            outcome = await send(crew)
        except trio.Cancelled:
            if not crew.rail.interrupted:
                raise
            outcome = crew.rail.interrupted[-1]
        show(outcome)
    if outcome.recorded is False and outcome.status is not Status.DEFERRED:
        front.warn("the delivery record is not in the ticket yet; `mozyo doctor` checks the tracker")
    if outcome.status in _EXIT:
        print(f"error: {outcome.reason}: {one_line(outcome.next_action)}", file=sys.stderr)
    return exit_code(outcome)


def exit_code(outcome: Outcome) -> int:
    return _EXIT.get(outcome.status, 0)


def print_record(outcome: Outcome, form: RecordFormat, command: str | None) -> None:
    if form != "json":
        print(record.render(outcome, command), end="\n\n" if form == "both" else "\n")
    if form != "text":
        front.print_json(outcome)


def print_deferral(outcome: Outcome) -> None:
    if outcome.status is Status.DEFERRED:
        print(f"deferred: id={outcome.id} reason={outcome.reason}. {outcome.next_action}")


def given(text: str) -> str:
    """The text, or standard input for `-`."""
    return sys.stdin.buffer.read(MAX_BYTES + 4).decode(errors="replace") if text == "-" else text
