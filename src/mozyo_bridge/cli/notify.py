"""The `notify-*` commands: short forms of a standard Redmine handoff."""

from functools import partial
from typing import Annotated, NamedTuple, get_args

from cyclopts import Parameter

from mozyo_bridge.cli import sends
from mozyo_bridge.cli.handoff import NO_TICKET, Ticket
from mozyo_bridge.cli.sends import Delivery, RecordFormat
from mozyo_bridge.core.anchor import Anchor, Kind
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Outcome, Status
from mozyo_bridge.handoff.notify import Handoff, hand_off

Type = Annotated[str | None, Parameter(help="The kind of handoff, such as review_request.")]


@Parameter(name="*")
class Flags(NamedTuple):
    issue: Annotated[str, Parameter(help="Redmine issue number.")]
    journal: Annotated[str | None, Parameter(help="Redmine journal id, unless a note is given.")] = None
    commit: Annotated[str | None, Parameter(help="A commit to name.")] = None
    prompt: Annotated[str | None, Parameter(help="Text to add.", allow_leading_hyphen=True)] = None
    target: Annotated[str | None, Parameter(help="The receiver's pane, if not its window's.")] = None
    record_format: Annotated[RecordFormat, Parameter(help="What to print.")] = "both"
    record_command: Annotated[str | None, Parameter(help="A command to repeat in the record.")] = None


async def codex(
    *, flags: Flags, type: Type = None, ticket: Ticket = NO_TICKET, delivery: Delivery = Delivery()
) -> int:
    """Point Codex to a Redmine journal.

    ```
    mozyo notify-codex --issue 9020 --journal 46005
    ```
    """
    return await _notify("codex", type, flags, ticket, delivery)


async def claude(
    *, flags: Flags, type: Type = None, ticket: Ticket = NO_TICKET, delivery: Delivery = Delivery()
) -> int:
    """Point Claude Code to a Redmine journal.

    ```
    mozyo notify-claude --issue 9020 --journal 46005
    ```
    """
    return await _notify("claude", type, flags, ticket, delivery)


async def codex_review(*, flags: Flags, ticket: Ticket = NO_TICKET, delivery: Delivery = Delivery()) -> int:
    """Ask Codex for a review.

    ```
    mozyo notify-codex-review --issue 9020 --journal 46005
    mozyo notify-codex-review --issue 9020 --note "Please review commit 1a2b3c"
    ```
    """
    return await _notify("codex", "review_request", flags, ticket, delivery)


async def claude_review_result(
    *, flags: Flags, ticket: Ticket = NO_TICKET, delivery: Delivery = Delivery()
) -> int:
    """Tell Claude Code of a review's result.

    ```
    mozyo notify-claude-review-result --issue 9020 --note-file review.md
    ```
    """
    return await _notify("claude", "review_result", flags, ticket, delivery)


async def _notify(to: str, type: str | None, flags: Flags, ticket: Ticket, delivery: Delivery) -> int:
    kind = type if type and type in get_args(Kind) else "reply"
    summary = f"legacy --type={type}" if type and (type != kind or kind == "custom") else None
    anchor = Anchor("redmine", flags.issue, flags.journal)
    handoff = Handoff(
        to,
        kind,
        anchor,
        flags.target,
        summary,
        flags.commit,
        flags.prompt,
        record_command=flags.record_command,
    )
    handoff = ticket.onto(handoff)
    if flags.journal is None and not handoff.writes_note:
        raise MozyoError("give --journal, or write the entry with --note or --note-file")

    def show(outcome: Outcome) -> None:
        sends.print_record(outcome, flags.record_format, flags.record_command)
        if outcome.status is Status.SENT and outcome.anchor and flags.record_format != "json":
            lines = 20 if delivery.read_lines is None else delivery.read_lines
            print(
                f"notified {to}: journal={outcome.anchor.journal} target={outcome.target} read_lines={lines}"
            )

    return await sends.conclude(partial(hand_off, handoff=handoff, options=delivery.options()), show)
