"""Commands that list, read and write panes."""

from functools import partial
from typing import Annotated, Literal

from cyclopts import Parameter

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front, sends
from mozyo_bridge.cli.flags import Json, Text
from mozyo_bridge.cli.sends import Delivery
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Outcome
from mozyo_bridge.core.pane import is_tmux_target
from mozyo_bridge.handoff import panes

Target = Annotated[
    str, Parameter(help="An agent's window in this session (codex), a pane id (%3) or a place (work:1.0).")
]


async def list_panes(*, json: Json = False) -> None:
    async with open_crew() as crew:
        rows = [(p.id, p.location, p.command, p.window_name, p.path) for p in await crew.watcher.panes()]
    header = "TARGET LOCATION PROCESS WINDOW CWD"
    if json:
        front.print_json([dict(zip(header.lower().split(), row, strict=True)) for row in rows], pretty=True)
    else:
        front.print_table(header, rows)


async def resolve(target: Target, /) -> None:
    async with open_crew() as crew:
        pane = await crew.find(await crew.roster(), target)
    print(target if is_tmux_target(target) and target != pane.window_name else pane.id)


async def init(agent: Literal["claude", "codex"], target: str | None = None, /) -> None:
    """Name a window after the agent that you started in it.

    Parameters
    ----------
    agent
        The window's new name.
    target
        A pane of the window; by default, this one.
    """
    async with open_crew() as crew:
        pane = await panes.name_window(crew, agent, target)
    print(f"initialized {pane.id} as {agent} (renamed window {pane.session}:{pane.window_index} -> {agent})")


async def read(target: Target, lines: int = 50, /) -> None:
    """Print a pane's text.

    Parameters
    ----------
    lines
        How many lines of history to print above the screen.
    """
    async with open_crew() as crew:
        print(await panes.read(crew, target, lines), end="")


async def type_text(target: Target, text: Text, /) -> None:
    """Type text into any pane, a shell too.

    Parameters
    ----------
    text
        Typed as it is, with no Enter.
    """
    async with open_crew() as crew:
        await panes.type_text(crew, target, text)


async def keys(target: Target, /, *keys: Text) -> None:
    """Press keys in any pane.

    Parameters
    ----------
    keys
        tmux key names, such as Enter or C-u.
    """
    async with open_crew() as crew:
        await panes.press_keys(crew, target, keys)


async def message(
    target: Target,
    text: Text,
    /,
    *,
    no_submit: bool = False,
    json: bool = False,
    delivery: Delivery = Delivery(),
) -> int:
    """Send text to an agent whose pane you have just read.

    ```
    mozyo read codex
    mozyo message codex "see the failing test in tests/test_login.py"
    ```

    Parameters
    ----------
    text
        The text, or `-` to take it from standard input.
    no_submit
        Leave the text in the composer.
    json
        Print the outcome.
    """
    options = delivery.options("pending" if no_submit else "standard")
    send = partial(panes.message, target=target, text=sends.given(text), options=options)
    return await sends.conclude(send, front.print_json if json else sends.print_deferral)


async def broadcast(
    text: Text, /, *, to: str | None = None, json: bool = False, delivery: Delivery = Delivery()
) -> int:
    """Send text to every other agent of the session, all at once.

    ```
    mozyo broadcast "main has moved; rebase before you push"
    mozyo broadcast --to codex,reviewer "the build is green"
    ```

    Parameters
    ----------
    text
        The text, or `-` to take it from standard input.
    to
        Only these windows or panes, separated by commas.
    json
        Print each outcome as a line of JSON.
    """

    def show(outcome: Outcome) -> None:
        advice = [outcome.next_action] if outcome.next_action_owner != "receiver" else []
        front.print_row(outcome.receiver, outcome.target, outcome.status, outcome.reason, outcome.id, *advice)

    targets = [name.strip() for name in (to or "").replace("、", ",").split(",") if name.strip()]
    if to is not None and not targets:
        raise MozyoError("--to names no one; give names, or leave it out to send to all")
    report = front.print_json if json else show
    async with open_crew() as crew:
        try:
            outcomes = await sending.broadcast(crew, sends.given(text), targets, delivery.options(), report)
        finally:
            for outcome in crew.rail.interrupted:
                report(outcome)
    return max(map(sends.exit_code, outcomes))
