"""`team up`, `team down`, `team status` and `team health`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.actors.session import sourcing
from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json, Repo
from mozyo_bridge.cli.start import enter
from mozyo_bridge.core.team import Team
from mozyo_bridge.core.text import one_line
from mozyo_bridge.handoff import bootstrap
from mozyo_bridge.team import blueprints, lifecycle, members, overview


def up(
    team: str | None = None,
    /,
    *,
    repo: Repo = None,
    session: str | None = None,
    no_attach: bool = False,
    extras: Annotated[tuple[str, ...], Parameter(name="--with")] = (),
) -> int | None:
    """Start a team, or whatever is missing of it, and attach to it.

    ```
    mozyo team up squad --with tracker
    ```

    Parameters
    ----------
    team
        A preset (pair, squad) or a file. By default .mozyo-bridge/team.toml, else the last team, else pair.
    session
        The tmux session; by default, the repository's name.
    no_attach
        Start it and print how to attach.
    extras
        An optional pane to open too, such as the squad's tracker.
    """

    async def build(crew: Crew) -> str:
        root = Path(await members.project(crew, repo))
        file = blueprints.load(crew, root, team, front.ask_trust)
        config = sourcing(bootstrap.tmux_config(crew, root, None, front.ask_trust), front.warn)
        built, started = await lifecycle.up(
            crew, root, file, session=session, extras=extras, prepare=config, warn=front.warn
        )
        print(f"session={built.session} started={','.join(member.name for member in started) or '-'}")
        _print_agents(await overview.status(crew, await members.current(crew, str(root))))
        return built.session

    return enter(build, attach=not no_attach)


async def down(*, repo: Repo = None) -> None:
    """Close the team's panes. Tasks, conversations and worktrees with unmerged work are kept."""
    async with open_team(repo) as (crew, team):
        await lifecycle.down(crew, team, partial(print, flush=True))


async def status(*, repo: Repo = None, json: Json = False) -> None:
    """Show each agent's state, context and task."""
    async with open_team(repo) as (crew, team):
        found = await overview.status(crew, team)
    if json:
        front.print_json(found, pretty=True)
        return
    _print_agents(found)
    print(f"{found.queued} tasks queued, {len(found.held)} messages held")
    for problem in found.problems:
        print(f"needs you: {one_line(problem)}")


async def health(*, repo: Repo = None, json: Json = False) -> int:
    """List what needs a person, and exit 1 if anything does."""
    async with open_team(repo) as (crew, team):
        problems = await overview.health(crew, team)
    if json:
        front.print_json({"ok": not problems, "problems": problems}, pretty=True)
    else:
        print("\n".join(map(one_line, problems)) or "ok")
    return 1 if problems else 0


@asynccontextmanager
async def open_team(repo: str | None) -> AsyncIterator[tuple[Crew, Team]]:
    """The caller's team, and a crew for its tmux server."""
    async with open_crew() as own:
        team = await members.current(own, repo)
        async with lifecycle.reach(own, team) as crew:
            yield crew, team


def _print_agents(found: overview.Overview) -> None:
    rows = [
        (a.name, a.kind, a.pane, a.state, context, a.task and f"#{a.task} {a.task_title}")
        for a in found.agents
        for context in [a.context if a.context_left is None else f"{a.context_left}% {a.context}"]
    ]
    front.print_table("NAME KIND PANE STATE CONTEXT TASK", rows)
