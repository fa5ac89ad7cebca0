"""Waking the receiver of a hand-over, when it runs in the caller's tmux session."""

import os

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay.words import say


async def wake(agent: str, text: str) -> str | None:
    if not os.environ.get("TMUX_PANE"):
        return None
    # Only here does the relay touch tmux, or modules that Windows lacks.
    from mozyo_bridge.actors import sending
    from mozyo_bridge.actors.crew import open_crew

    try:
        async with open_crew() as crew:
            outcome = await sending.wake(crew, agent, text)
    except (MozyoError, OSError) as error:
        return say("wake_failed", agent=agent, cause=error)
    if outcome is None:
        return None
    return say(f"wake_{outcome.status}", agent=agent, reason=outcome.reason, id=outcome.id)
