"""`handoff send`, `handoff reply` and `reply`."""

from functools import partial
from typing import Annotated, NamedTuple

from cyclopts import Parameter
from msgspec import structs

from mozyo_bridge.cli import sends
from mozyo_bridge.cli.sends import Delivery, RecordFormat
from mozyo_bridge.core.anchor import Anchor, Kind, Source
from mozyo_bridge.core.message import Mode
from mozyo_bridge.handoff.notify import Handoff, hand_off

About = Annotated[Kind, Parameter(help="What the entry is; custom needs --summary.")]


@Parameter(name="*")
class Place(NamedTuple):
    issue: Annotated[str | None, Parameter(help="Redmine or GitHub issue number.")] = None
    journal: Annotated[str | None, Parameter(help="Redmine journal id.")] = None
    task_id: Annotated[str | None, Parameter(help="Asana task id.")] = None
    comment_id: Annotated[str | None, Parameter(help="Asana or GitHub comment id.")] = None
    anchor_url: Annotated[str | None, Parameter(help="Asana link, in place of a comment id.")] = None


@Parameter(name="*", group="Tracker")
class Ticket(NamedTuple):
    note: Annotated[
        str | None, Parameter(help="Write this entry first, and point to it.", allow_leading_hyphen=True)
    ] = None
    note_file: Annotated[str | None, Parameter(help="The same, from a project or temporary file.")] = None
    record: Annotated[bool, Parameter(help="Post the delivery record to the ticket.")] = False
    no_verify: Annotated[bool, Parameter(help="Do not ask the tracker about the anchor.")] = False

    def onto(self, handoff: Handoff) -> Handoff:
        return structs.replace(
            handoff, note=self.note, note_file=self.note_file, record=self.record, verify=not self.no_verify
        )


@Parameter(name="*")
class Flags(NamedTuple):
    to: Annotated[str, Parameter(help="The receiver: claude, codex, or another agent's window.")]
    source: Annotated[Source, Parameter(help="The tracker that holds the anchor.")]
    target: Annotated[str | None, Parameter(help="The receiver's pane, if not its window's.")] = None
    mode: Annotated[Mode, Parameter(help="pending: do not submit. queue-enter: submit unseen.")] = "standard"
    summary: Annotated[str | None, Parameter(help="One line of intent.", allow_leading_hyphen=True)] = None
    record_format: Annotated[RecordFormat, Parameter(help="What to print.")] = "both"
    record_command: Annotated[str | None, Parameter(help="A command to repeat in the record.")] = None


NO_PLACE, NO_TICKET = Place(), Ticket()


async def send(
    *,
    kind: About,
    flags: Flags,
    place: Place = NO_PLACE,
    ticket: Ticket = NO_TICKET,
    delivery: Delivery = Delivery(),
) -> int:
    """Point an agent to a ticket entry.

    ```
    mozyo handoff send --to codex --source redmine --issue 9020 --journal 46005 --kind review_request
    ```
    """
    anchor = Anchor(flags.source, *place)
    handoff = Handoff(
        flags.to, kind, anchor, flags.target, flags.summary, record_command=flags.record_command
    )
    return await sends.conclude(
        partial(hand_off, handoff=ticket.onto(handoff), options=delivery.options(flags.mode)),
        partial(sends.print_record, form=flags.record_format, command=flags.record_command),
    )


async def reply(
    *,
    kind: About = "reply",
    flags: Flags,
    place: Place = NO_PLACE,
    ticket: Ticket = NO_TICKET,
    delivery: Delivery = Delivery(),
) -> int:
    """Answer a handoff.

    ```
    mozyo reply --to claude --source redmine --issue 9020 --note "Fixed in 1a2b3c"
    ```
    """
    return await send(kind=kind, flags=flags, place=place, ticket=ticket, delivery=delivery)
