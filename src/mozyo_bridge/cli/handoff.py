"""`handoff send`, `handoff reply` and `reply`."""

from functools import partial
from typing import Annotated, NamedTuple

from cyclopts import Parameter

from mozyo_bridge.cli import sends
from mozyo_bridge.cli.sends import Delivery, RecordFormat
from mozyo_bridge.core.anchor import Anchor, Kind, Source
from mozyo_bridge.core.message import Mode
from mozyo_bridge.handoff.notify import Handoff, hand_off

About = Annotated[Kind, Parameter(help="What the entry is; custom needs --summary.")]


@Parameter(name="*")
class Flags(NamedTuple):
    to: Annotated[str, Parameter(help="The receiver: claude, codex, or another agent's window.")]
    source: Annotated[Source, Parameter(help="The tracker that holds the anchor.")]
    issue: Annotated[str | None, Parameter(help="Redmine issue number.")] = None
    journal: Annotated[str | None, Parameter(help="Redmine journal id.")] = None
    task_id: Annotated[str | None, Parameter(help="Asana task id.")] = None
    comment_id: Annotated[str | None, Parameter(help="Asana comment id.")] = None
    anchor_url: Annotated[str | None, Parameter(help="Asana link, in place of a comment id.")] = None
    target: Annotated[str | None, Parameter(help="The receiver's pane, if not its window's.")] = None
    mode: Annotated[Mode, Parameter(help="pending: do not submit. queue-enter: submit unseen.")] = "standard"
    summary: Annotated[str | None, Parameter(help="One line of intent.", allow_leading_hyphen=True)] = None
    record_format: Annotated[RecordFormat, Parameter(help="What to print.")] = "both"
    record_command: Annotated[str | None, Parameter(help="A command to repeat in the record.")] = None


async def send(*, kind: About, flags: Flags, delivery: Delivery = Delivery()) -> int:
    """Point an agent to a ticket entry.

    `mozyo handoff send --to codex --source redmine --issue 9020 --journal 46005 --kind review_request`
    """
    anchor = Anchor(
        flags.source, flags.issue, flags.journal, flags.task_id, flags.comment_id, flags.anchor_url
    )
    handoff = Handoff(flags.to, kind, anchor, flags.target, flags.summary)
    return await sends.conclude(
        partial(hand_off, handoff=handoff, options=delivery.options(flags.mode)),
        partial(sends.print_record, form=flags.record_format, command=flags.record_command),
    )


async def reply(*, kind: About = "reply", flags: Flags, delivery: Delivery = Delivery()) -> int:
    return await send(kind=kind, flags=flags, delivery=delivery)
