"""Telling a person from an agent, for what only a person may do."""

from contextlib import suppress

import psutil  # type: ignore[import-untyped]

from mozyo_bridge.actors.crew import Crew


async def agent_calling(crew: Crew) -> str | None:
    """The agent that this process descends from or shares a pane with, if there is one."""
    for ancestor in psutil.Process().parents():
        with suppress(psutil.Error):
            # Only the program and its script: a tmux server's arguments name its first pane's command.
            line = " ".join([word for word in ancestor.cmdline() if not word.startswith("-")][:2])
            if profile := next((each for each in crew.profiles.values() if each.runs_as(line)), None):
                return profile.name
    if crew.caller and (look := await crew.watcher.look(crew.caller)).pane:
        return look.pane.member or (look.profile.name if look.profile else None)
    return None
