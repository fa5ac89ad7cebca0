"""`ticket show`."""

from typing import Annotated

from cyclopts import Parameter

from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json
from mozyo_bridge.cli.handoff import NO_PLACE, Place
from mozyo_bridge.core.anchor import Anchor, Source, source_of
from mozyo_bridge.handoff import tickets


async def show(
    *,
    source: Annotated[Source | None, Parameter(help="The tracker; the other flags imply it.")] = None,
    place: Place = NO_PLACE,
    json: Json = False,
) -> None:
    """Print the ticket entry that an anchor points to.

    ```
    mozyo ticket show --issue 9020 --journal 46005
    ```
    """
    given = {name for name, value in place._asdict().items() if value is not None}
    shown = await tickets.show(Anchor(source or source_of(given), *place))
    if json:
        front.print_json(shown, pretty=True)
        return
    about = (shown.anchor.pointer, shown.author, shown.created, "private" if shown.private else None)
    print(", ".join(filter(None, about)), shown.text or "(no text)", sep="\n\n")
