"""Commands that start things."""

import os
import shlex
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.cli import front, loop
from mozyo_bridge.cli.flags import Repo
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.handoff import bootstrap
from mozyo_bridge.host import paths, trust


def start(
    *,
    repo: Repo = None,
    session: str | None = None,
    no_attach: bool = False,
    config_path: Path | None = None,
) -> int | None:
    """Start Claude Code and Codex for a repository, and attach to them.

    Parameters
    ----------
    session
        The tmux session; by default, the repository's name.
    no_attach
        Start them and print how to attach.
    config_path
        A tmux config to load in place of the repository's or your own.
    """
    root = paths.repo_root(repo)

    async def build(crew: Crew) -> str:
        config = bootstrap.tmux_config(crew, root, config_path, front.ask_trust)
        started = await bootstrap.start_pair(crew, root, session, config, front.warn)
        created = ",".join(f"{name}:{pane}" for name, pane in started.created.items())
        print(f"session={started.session} created={created or '-'}")
        rows = [(pane.window_index, pane.window_name, pane.command) for pane in started.windows]
        front.print_table("INDEX NAME PROCESS", rows)
        return started.session

    return enter(build, attach=not no_attach)


def enter(build: Callable[[Crew], Awaitable[str]], *, attach: bool) -> int | None:
    """Build a session, and take the person to it; or say how, where that is not wanted or cannot be."""
    unseen: list[str] = []

    async def work() -> None:
        async with open_crew() as crew:
            session = await build(crew)
            if not (attach and await crew.sessions.switch_to(session, crew.caller)):
                unseen.append(session)

    if (code := loop.run(work())) or not unseen:
        return code
    if attach and sys.stdin.isatty() and not os.environ.get("TMUX"):
        os.execvp("tmux", ["tmux", "attach", "-t", f"={unseen[0]}"])
    print(f"attach: tmux attach -t {shlex.quote(unseen[0])}")
    return 0


async def tmux_ui_config(
    *,
    repo: Repo = None,
    path: Annotated[Path | None, Parameter(alias="--config-path", help="Another file to load.")] = None,
) -> None:
    root = paths.repo_root(repo)
    async with open_crew() as crew:
        if not (config := bootstrap.tmux_config(crew, root, path, front.ask_trust)):
            places = f"{root / '.tmux.conf'} (trusted) or {paths.config_dir() / 'tmux.conf'}"
            raise MozyoError(f"tmux config not found: it needs {places}")
        await crew.sessions.source(config)
    print(f"loaded tmux config: {config}")


async def trust_files(*files: Path, repo: Repo = None) -> None:
    """Trust this repository's files that run programs, as they are now. Read them first.

    Parameters
    ----------
    files
        Only these, such as a team file under another name.
    """
    root = paths.repo_root(repo)
    async with open_crew() as crew:
        named = [file.absolute().parent.resolve() / file.name for file in files]
        for path in (found := named or trust.guarded_files(root)):
            trust.grant(crew.store, path)
            print(f"trusted: {path}")
    if not found:
        print(f"nothing in {root} needs trust")


async def demo() -> None:
    from mozyo_bridge.demo import tour

    await tour.run(partial(print, flush=True))
