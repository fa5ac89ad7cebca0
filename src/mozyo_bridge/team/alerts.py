"""Telling the person that a team needs them."""

from contextlib import suppress
from pathlib import Path

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.team import Team
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import config, programs
from mozyo_bridge.host.tmux import Tmux

_PATIENCE = 10.0
_LONGEST = 500


async def alert(crew: Crew, team: Team, text: str) -> None:
    """Show a tmux message and run the user's own command. A failure of either stops nothing."""
    # The project's name comes first, so that the text cannot be taken for an option.
    line = one_line(f"[{Path(team.root).name}] {text}")[:_LONGEST]
    await _show(team, line)
    try:
        if command := config.load().alerts.command:
            with trio.move_on_after(_PATIENCE):
                await programs.run([*command, line])
    except (MozyoError, OSError, ValueError) as error:
        await _show(team, one_line(f"{line} (your alert command did not run: {error})"))


async def _show(team: Team, line: str) -> None:
    with suppress(MozyoError):
        await Tmux(team.socket).alert(line)
