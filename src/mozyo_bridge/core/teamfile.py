"""A team file: what it may hold, and the mistakes in it."""

import re
import unicodedata
from collections.abc import Collection
from typing import Annotated

from msgspec import Meta, Struct, structs

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold

MAX_AGENTS = 64
LAYOUTS = ("windows", "tiled")
# A name becomes a tmux target, a folder and a branch. tmux would take a number for a window's index.
_NAME = re.compile(r"(?!\d+$)\w[\w-]{0,39}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
Word = Annotated[str, Meta(pattern=r"^[^\x00]*$")]


class Agent(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kind: str
    role: Annotated[str, Meta(max_length=2000)] = ""
    briefing: Annotated[str, Meta(max_length=20_000)] = ""
    args: tuple[Word, ...] = ()
    env: dict[str, Word] = {}
    count: Annotated[int, Meta(ge=1, le=MAX_AGENTS)] = 1
    worktree: bool = False


class SidePane(Struct, frozen=True, forbid_unknown_fields=True):
    """A shell command to show beside the agents. Nothing watches it."""

    name: str
    command: Word
    optional: bool = False


class TeamFile(Struct, frozen=True, forbid_unknown_fields=True):
    layout: str = LAYOUTS[0]
    conductor: str | None = None
    agent: tuple[Agent, ...] = ()
    pane: tuple[SidePane, ...] = ()

    @property
    def runs_programs(self) -> bool:
        return bool(self.pane) or any(agent.args or agent.env for agent in self.agent)


def expand(file: TeamFile, kinds: Collection[str]) -> TeamFile:
    """The file with one entry for each agent, tidy names and its conductor, or its first mistake."""
    if fold(file.layout) not in LAYOUTS:
        raise _mistake(f"layout {file.layout!r} is neither {' nor '.join(LAYOUTS)}", "layout")
    if not 0 < (total := sum(agent.count for agent in file.agent)) <= MAX_AGENTS:
        raise _mistake(f"a team has 1 to {MAX_AGENTS} agents in [[agent]] tables, not {total}", "agent")
    if len(file.pane) > MAX_AGENTS:
        raise _mistake(f"a team has at most {MAX_AGENTS} [[pane]] tables", "pane")
    taken: dict[str, str] = {}
    agents = [
        each for at, agent in enumerate(file.agent) for each in _copies(agent, f"agent[{at}]", kinds, taken)
    ]
    panes = [
        structs.replace(pane, name=_claim(pane.name, f"pane[{at}]", taken))
        for at, pane in enumerate(file.pane)
    ]
    return TeamFile(fold(file.layout), _conductor(file.conductor, agents), tuple(agents), tuple(panes))


def _copies(agent: Agent, place: str, kinds: Collection[str], taken: dict[str, str]) -> list[Agent]:
    if (kind := fold(agent.kind)) not in kinds:
        raise _mistake(f"kind {agent.kind!r} is not one of {', '.join(kinds)}", f"{place}.kind")
    for variable in agent.env:
        if not _VARIABLE.fullmatch(variable):
            raise _mistake(f"{variable!r} cannot be a variable's name", f"{place}.env")
    stem, role = agent.name.strip(), agent.role.strip()
    names = [stem]
    if agent.count > 1:
        names, role = [f"{stem}-{n}" for n in range(1, agent.count + 1)], role or stem
    return [
        structs.replace(agent, name=_claim(name, place, taken), kind=kind, role=role, count=1)
        for name in names
    ]


def _claim(name: str, place: str, taken: dict[str, str]) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not _NAME.fullmatch(name):
        rule = "up to 40 letters, digits, `_` and `-`, and not a number"
        raise _mistake(f"name {name[:60]!r} must be {rule}", f"{place}.name")
    if (first := taken.setdefault(fold(name), place)) != place:
        raise _mistake(f"duplicate name {name!r}, which `$.{first}` already has", f"{place}.name")
    return name


def _conductor(named: str | None, agents: list[Agent]) -> str | None:
    if named is None:
        return next((a.name for a in agents if "conductor" in (fold(a.role), fold(a.name))), None)
    if found := next((agent.name for agent in agents if fold(agent.name) == fold(named)), None):
        return found
    raise _mistake(f"no agent is named {named!r}", "conductor")


def _mistake(what: str, place: str) -> MozyoError:
    return MozyoError(f"{what} - at `$.{place}`")
