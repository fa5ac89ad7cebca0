"""One frame of `team watch`, fitted to the terminal. Users' text is only ever `Text`, never markup."""

from collections.abc import Sequence
from datetime import datetime

from rich import box
from rich.console import Group, RenderableType
from rich.layout import Layout
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from mozyo_bridge.core.team import MemberState
from mozyo_bridge.core.text import one_line
from mozyo_bridge.team.overview import Agent, Overview, Queued

KEYS = {"↑↓": "select", "enter": "jump", "c": "clear", "r": "recover", "R": "recover all", "q": "quit"}
_STATES = {
    MemberState.IDLE: ("○", "green"),
    MemberState.BUSY: ("●", "cyan"),
    MemberState.WAITING: ("◆", "bold yellow"),
    MemberState.RATE_LIMITED: ("◇", "magenta"),
    MemberState.STARTING: ("◌", "blue"),
    MemberState.DEAD: ("×", "bold red"),
    MemberState.UNKNOWN: ("?", "dim"),
}
_LEVELS = {"OK": "green", "LOW": "yellow", "CRITICAL": "red", "EMERGENCY": "bold red"}
_PRIORITIES = {"P0": "bold red", "P1": "yellow", "P2": "cyan", "P3": "dim"}
_WIDE = 110
_FRAME = 2
"""The rows that a panel's border takes."""


def frame(
    team: Overview,
    activity: Sequence[tuple[datetime, str]],
    selected: int,
    note: str,
    width: int,
    height: int,
) -> RenderableType:
    """The agents get the room they need first, short of a few rows for the lists below them."""
    alarms = _fit([_line(f" ! {problem}", "bold yellow") for problem in team.problems], max(height // 8, 1))
    room = height - 2 - len(alarms)
    rows = max(min(len(team.agents), room - (_FRAME + 1) - (_FRAME + 3)), 1)
    first = min(max(selected - rows // 2, 0), len(team.agents) - rows)
    shown = "" if rows == len(team.agents) else f" {first + 1}-{first + rows} of {len(team.agents)}"
    agents = _panel(f"Agents{shown}", _agents(team.agents[first : first + rows], selected - first, width))

    below = room - rows - (_FRAME + 1)
    held = [_line(f"{m.to}  {m.reason}  {m.seconds} s") for m in team.held]
    recent = [Text.assemble((f"{at.astimezone():%H:%M:%S} ", "dim"), one_line(what)) for at, what in activity]
    queue = _list(f"Queue {team.queued}", list(map(_task, team.queue)), below, team.queued)
    right = Layout()
    if below >= 2 * (_FRAME + 1):
        top = _FRAME + min(max(len(held), 1), below // 2 - _FRAME)
        lower = _list("Activity", recent[: below - top - _FRAME], below - top)
        right.split_column(Layout(_list(f"Held messages {len(held)}", held, top), size=top), Layout(lower))
    else:
        right.update(_list(f"Activity · {len(held)} held", recent[: below - _FRAME], below))
    lists = Layout(size=max(below, 1))
    lists.split_row(Layout(queue), right)

    keys = Text(" ").join(Text.assemble((f" {key}", "bold cyan"), f" {does} ") for key, does in KEYS.items())
    whole = Layout()
    whole.split_column(
        Layout(_lines([_heading(team), *alarms]), size=1 + len(alarms)),
        Layout(agents, size=rows + _FRAME + 1),
        lists,
        Layout(_lines([_line(f" {note}", "bold") if note else keys]), size=1),
    )
    return whole


def _heading(team: Overview) -> Text:
    heading = Text.assemble((" mozyo ", "bold reverse"), (f" {one_line(team.session)} ", "bold"))
    for state, (_, style) in _STATES.items():
        if count := sum(agent.state is state for agent in team.agents):
            heading.append(f"  {count} {state}", style)
    return heading


def _agents(agents: Sequence[Agent], selected: int, width: int) -> Table:
    wide = width >= _WIDE
    table = Table(box=None, expand=True, pad_edge=False, header_style="dim")
    for title in ("  NAME", "KIND", *(["ROLE", "PANE"] if wide else []), "STATE", "CONTEXT LEFT"):
        table.add_column(title, no_wrap=True, max_width=32 if wide else 17)
    table.add_column("TASK", no_wrap=True, ratio=1)
    for at, agent in enumerate(agents):
        sign, style = _STATES[agent.state]
        task = Text.assemble((f"#{agent.task} ", "dim"), agent.task_title or "") if agent.task else Text()
        if wide and agent.progress:
            task.append(f"  {agent.progress}", "dim")
        table.add_row(
            Text.assemble(("▸ ", "bold cyan"), (agent.name, "bold"))
            if at == selected
            else _line(f"  {agent.name}"),
            _line(agent.kind, "dim"),
            *([_line(agent.role, "dim"), _line(agent.pane or "", "dim")] if wide else []),
            _line(f"{sign} {agent.state}", style),
            _gauge(agent, wide),
            task,
        )
    return table


def _gauge(agent: Agent, wide: bool) -> Text:
    if agent.context_left is None:
        return Text("unknown", "dim")
    cells, style = 16 if wide else 8, _LEVELS[agent.context]
    full = min(round(agent.context_left * cells / 100), cells)
    label = f" {agent.context_left:3}%" + (f" {agent.context}" if wide else "")
    return Text.assemble(("━" * full, style), ("─" * (cells - full), "dim"), (label, style))


def _task(task: Queued) -> Text:
    mark = "overdue " if task.overdue else "" if task.status == "queued" else f"{task.status} "
    return Text.assemble(
        (f"{task.priority} ", _PRIORITIES[task.priority]),
        (f"#{task.id} ", "dim"),
        (mark, "red" if task.overdue else "dim"),
        task.title,
        (f" → {task.to}" if task.to else "", "dim"),
    )


def _list(title: str, lines: list[Text], height: int, total: int = 0) -> Panel:
    return _panel(title, _lines(_fit(lines, max(height - _FRAME, 1), total) or [_line("none", "dim")]))


def _fit(lines: list[Text], rows: int, total: int = 0) -> list[Text]:
    """The lines, of `total` if they are only the first of so many, in at most `rows`."""
    if (total := max(total, len(lines))) <= min(rows, len(lines)) or rows == 1:
        return lines[:rows]
    shown = lines[: rows - 1]
    return [*shown, _line(f"… and {total - len(shown)} more", "dim")]


def _panel(title: str, body: RenderableType) -> Panel:
    return Panel(body, box.ROUNDED, title=Text(title, "bold"), title_align="left", border_style="blue")


def _line(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def _lines(lines: Sequence[Text]) -> Group:
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(*lines)
