"""`outbox`."""

import time
from typing import Literal

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Reason
from mozyo_bridge.handoff import status


async def outbox(
    action: Literal["cancel"] | None = None, id: str | None = None, /, *, json: Json = False
) -> None:
    """List held messages and why they are held.

    ```
    mozyo outbox
    mozyo outbox cancel ID
    ```

    Parameters
    ----------
    action
        `mozyo outbox cancel ID` withdraws a message.
    id
        The message to cancel.
    """
    if action:
        await _cancel(id, json)
        return
    async with open_crew() as crew:
        held = status.held(crew)
    if json:
        front.print_json(held, pretty=True)
    elif held:
        print_held(held)
    else:
        print("no held messages")


async def _cancel(id: str | None, json: bool) -> None:
    if not id:
        raise MozyoError("name the message to cancel; `mozyo outbox` lists their ids")
    async with open_crew() as crew:
        outcome = await crew.rail.withdraw(id.strip().lower(), Reason.CANCELLED)
    if outcome.reason is not Reason.CANCELLED:
        raise MozyoError(
            f"message {outcome.id} has already ended as {outcome.status}; see `mozyo log {outcome.id}`"
        )
    if json:
        front.print_json(outcome)
    else:
        print(f"cancelled: {outcome.id}")


def print_held(held: list[status.Held]) -> None:
    rows = [
        (m.id, m.receiver, m.target, m.sender, m.reason, f"{time.time() - m.created:.0f}s", m.text[:120])
        for m in held
    ]
    front.print_table("ID TO TARGET FROM REASON AGE TEXT", rows)
