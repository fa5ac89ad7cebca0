"""`team watch`: the dashboard's loop and its keys."""

import os
import re
import sys
import termios
import tty
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

import trio
from rich.console import Console, RenderableType
from rich.live import Live

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.cli import dashboard, loop
from mozyo_bridge.cli.flags import Repo
from mozyo_bridge.cli.supervise import save_handoff
from mozyo_bridge.cli.team import open_team
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.team import Team
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import launching, members, overview, recovery

_REFRESH = 1.0
_RECENT = 50
_KEY = re.compile(r"\x1b[\[O][\d;]*.|.", re.DOTALL)
_MOVES = {"k": -1, "\x1b[A": -1, "\x1bOA": -1, "j": 1, "\x1b[B": 1, "\x1bOB": 1}


def watch(*, repo: Repo = None) -> int | None:
    """Show the live dashboard. Without a terminal, print it once."""
    attach: list[str] = []

    async def show() -> None:
        console = Console()
        async with open_team(repo) as (crew, team):
            board = Board(crew, team)
            await board.refresh()
            if sys.stdin.isatty() and sys.stdout.isatty():
                await _interact(board, console)
                attach.extend(board.attach)
            else:
                console.print(board.frame(*console.size))

    code = loop.run(show())
    if attach and not code:
        os.execvp(attach[0], attach)
    return code


class Board:
    """What the dashboard shows, and what its keys do."""

    def __init__(self, crew: Crew, team: Team) -> None:
        self._crew, self._team = crew, team
        self._sends: deque[tuple[datetime, str]] = deque(maxlen=_RECENT)
        self._selected, self._note = 0, ""
        self._to_clear: str | None = None
        self.open = True
        self.attach: list[str] = []
        """The command that takes this terminal to the team, once the dashboard has closed."""

    async def refresh(self) -> None:
        crew = self._crew
        team = self._team = await members.current(crew, self._team.root)
        self._overview = await overview.status(crew, team)
        self._selected = min(self._selected, len(self._overview.agents) - 1)
        self._sends += (
            (event.timestamp, f"{event.sender or 'mozyo'} → {event.receiver}  {event.status}")
            for event in crew.log.events()
            if event.session == team.session
        )
        tasks = Tasks(crew.store).list(team.root, ended=_RECENT)
        ends = [(task.ended, f"#{task.id} {task.status}  {task.title}") for task in tasks if task.ended]
        self._activity = sorted([*self._sends, *ends], reverse=True)
        crew.summon()

    def frame(self, width: int, height: int) -> RenderableType:
        return dashboard.frame(self._overview, self._activity, self._selected, self._note, width, height)

    def press(self, key: str) -> Callable[[], Awaitable[str]] | None:
        """Take a key. If it calls for work, return that; it gives a note for the person."""
        agents = self._overview.agents
        name = agents[self._selected].name
        to_clear, self._to_clear, self._note = self._to_clear, None, ""
        match key:
            case "y" if to_clear:
                self._note = f"clearing {to_clear}…"
                return partial(self._clear, to_clear)
            case "c":
                self._to_clear, self._note = name, f"Clear the context of {name}, with a hand-over? y/n"
            case "r" | "R":
                self._note = "recovering…"
                return partial(self._recover, name if key == "r" else None)
            case "\n" | "\r":
                return partial(self._jump, name)
            case "q" | "\x04":
                self.open = False
            case _:
                self._selected = (self._selected + _MOVES.get(key, 0)) % len(agents)
        return None

    async def do(self, work: Callable[[], Awaitable[str]]) -> None:
        try:
            self._note = await work()
        except MozyoError as error:
            self._note = str(error)
        self._crew.log.flush()

    async def _clear(self, name: str) -> str:
        member = members.named(self._crew, self._team.root, name)
        await recovery.clear(self._crew, self._team, member, save_handoff)
        return f"{name}: cleared, with a hand-over"

    async def _recover(self, name: str | None) -> str:
        done = await recovery.recover(self._crew, self._team, name, save_handoff)
        return "; ".join(done) or "nothing needs recovery"

    async def _jump(self, name: str) -> str:
        crew = self._crew
        if not (pane := (await launching.seats_of(crew, self._team.root)).get(name)):
            return f"{name} has no pane; r recovers it"
        await crew.sessions.select(pane)
        if await crew.sessions.switch_to(pane.session, crew.caller):
            return ""
        if os.environ.get("TMUX"):
            return f"{name} is selected in session {pane.session}; attach to it"
        self.open, self.attach = False, ["tmux", "-S", pane.socket, "attach", "-t", f"={pane.session}"]
        return ""


async def _interact(board: Board, console: Console) -> None:
    """Work runs beside the loop, so that the screen stays live. Quitting waits for it."""
    keyboard = sys.stdin.fileno()
    with _unbuffered(keyboard), Live(console=console, screen=True, auto_refresh=False) as live:
        async with trio.open_nursery() as nursery:
            while board.open:
                live.update(board.frame(*console.size), refresh=True)
                with trio.move_on_after(_REFRESH) as quiet:
                    await trio.lowlevel.wait_readable(keyboard)
                if quiet.cancelled_caught:
                    await board.refresh()
                    continue
                for key in _KEY.findall(os.read(keyboard, 1024).decode(errors="replace") or "q"):
                    if work := board.press(key):
                        nursery.start_soon(board.do, work)


@contextmanager
def _unbuffered(terminal: int) -> Iterator[None]:
    before = termios.tcgetattr(terminal)
    tty.setcbreak(terminal)
    try:
        yield
    finally:
        with suppress(termios.error):  # The terminal has been closed.
            termios.tcsetattr(terminal, termios.TCSADRAIN, before)
