"""The supervisor's process, which other commands start. Here one feature is handed another's functions."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import trio

from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.team import Member
from mozyo_bridge.handoff import supervisor

if TYPE_CHECKING:
    from mozyo_bridge.team.runs import ActionRequest


async def supervise(socket: str, home: str, /) -> None:
    async with open_crew(socket=socket, home=home, summon=False) as crew:
        await supervisor.supervise(crew, socket, partial(_team_jobs, crew, socket))


def _team_jobs(crew: Crew, socket: str) -> dict[str, supervisor.Job]:
    """Each runs for as long as a team is up on the server."""
    if not crew.teams.up(socket):
        return {}
    from mozyo_bridge.team import dispatch, monitor, runs

    return {
        "monitor": partial(monitor.watch, crew, socket, save_handoff),
        "dispatch": partial(dispatch.run, crew, socket),
        "pipelines": partial(runs.drive, crew, socket, {"review": review_branch}),
    }


async def review_branch(request: "ActionRequest") -> tuple[bool, str]:
    """It resumes, so that a supervisor that was killed pays for no answer twice."""
    from mozyo_bridge.review import run

    done = await run.review(run.Request(Path(request.root), [request.branch], resume=True))
    done.check_complete()
    return not done.result.reaches("warning"), done.markdown


async def save_handoff(member: Member) -> str:
    """The project's shared memory as a hand-over to the member, if the project keeps one."""
    from mozyo_bridge.relay import document
    from mozyo_bridge.relay.project import Project

    project = Project(Path(member.team))
    try:
        state = await trio.to_thread.run_sync(project.read)
    except MozyoError as error:
        return f"The shared memory could not be read: {error}" if project.exists else ""
    return document.render(state, project.root, member.kind, member.kind)
