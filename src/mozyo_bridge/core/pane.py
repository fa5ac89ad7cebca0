"""Panes as tmux describes them, and which one a name means."""

import re

from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError, NoTarget
from mozyo_bridge.core.text import fold

PAIR = ("claude", "codex")


class SessionExists(MozyoError):
    """A session could not be made, because one has its name."""


class Pane(Struct, frozen=True):
    id: str
    pid: int
    tty: str
    index: int
    active: bool
    dead: bool
    input_off: bool
    synchronized: bool
    command: str
    path: str
    title: str
    width: int
    height: int
    cursor_x: int
    cursor_y: int
    cursor_visible: bool
    stamp: str
    """Our last decisive write to the pane, recorded by tmux in the same step as the write."""
    member: str
    """The name of the team member that it was started for, if any."""
    window_id: str
    window_index: int
    window_name: str
    session_id: str
    session: str
    repo: str
    """The project that the session was started for, if we started it."""
    server: str
    socket: str
    version: str

    @property
    def name(self) -> str:
        return self.member or self.window_name or self.id

    @property
    def location(self) -> str:
        return f"{self.session}:{self.window_index}.{self.index}"


def is_tmux_target(target: str) -> bool:
    return target.startswith("%") or ":" in target or "." in target


def session_name(name: str) -> str:
    """The name with `_` for each character that tmux would rewrite or read as syntax."""
    return re.sub(r"^[=%@~]|[.:#;$\\\x00-\x1f\x7f]", "_", name) or "_"


class Roster(Struct, frozen=True):
    """Every pane of a server, as seen by a caller who may be in one of them."""

    panes: list[Pane]
    caller: Pane | None

    def session(self, name: str) -> list[Pane]:
        return [pane for pane in self.panes if pane.session == name]

    def session_for(self, name: str) -> str:
        """The session that has this very name, or else the name that we would give to one."""
        return name if self.session(name) else session_name(name)

    @property
    def here(self) -> list[Pane]:
        """The panes of the caller's session."""
        if self.caller is None:
            raise NoTarget(
                "names resolve only inside a tmux session; run this in one of its panes, "
                "or give SESSION:WINDOW or a pane id from `mozyo list`"
            )
        return self.session(self.caller.session)

    def by_id(self, pane_id: str) -> Pane:
        # A pane is listed once for each session that shows it; the caller's own view wins.
        views = [pane for pane in self.panes if pane.id == pane_id]
        if not views:
            raise NoTarget(f"there is no pane {pane_id}; `mozyo list` shows the panes")
        return max(views, key=lambda pane: self.caller is not None and pane.session == self.caller.session)

    def by_name(self, name: str) -> Pane:
        """The active pane of the one window so named in the caller's session."""
        match windows_named(self.here, name):
            case [pane]:
                return pane
            case []:
                remedy = f"run `mozyo`, or `mozyo init {name} PANE`" if name in PAIR else "see `mozyo list`"
                raise NoTarget(f"session {self.here[0].session} has no window named {name!r}; {remedy}")
            case several:
                places = ", ".join(pane.location for pane in several)
                raise NoTarget(f"several windows are named {name!r} ({places}); rename all but one")


def windows_named(panes: list[Pane], name: str) -> list[Pane]:
    """The team member of this name, or else the active pane of each window so named.

    An exact name beats a loosely typed one.
    """
    if members := [pane for pane in panes if pane.member and fold(pane.member) == fold(name)]:
        return members
    active = [pane for pane in panes if pane.active]
    exact = [pane for pane in active if pane.window_name == name]
    return exact or [pane for pane in active if fold(pane.window_name) == fold(name)]
