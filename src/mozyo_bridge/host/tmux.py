"""The gateway: every tmux call goes through a `Tmux`.

Each method is one run of the tmux client. Control mode is never used: before 3.7, control clients
that come and go can crash the server.
"""

import os
import re
import shlex
import time
from collections.abc import Collection, Sequence

import msgspec
import trio

from mozyo_bridge.core.errors import MozyoError, NoServer, NoTarget
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.host import programs

_TIMEOUT = 10.0
_DRAWN = 0.25
"""How long an agent may take to draw a key."""
MAX_CAPTURES = 100
"""A command line may be about 16 KB long."""
_FORMATS = {
    "id": "pane_id",
    "pid": "pane_pid",
    "tty": "pane_tty",
    "index": "pane_index",
    "active": "pane_active",
    "dead": "pane_dead",
    "input_off": "pane_input_off",
    "synchronized": "pane_synchronized",
    "command": "pane_current_command",
    "path": "pane_current_path",
    "title": "pane_title",
    "width": "pane_width",
    "height": "pane_height",
    "cursor_x": "cursor_x",
    "cursor_y": "cursor_y",
    "cursor_visible": "cursor_flag",
    "stamp": "@mozyo_stamp",
    "member": "@mozyo_member",
    "window_id": "window_id",
    "window_index": "window_index",
    "window_name": "window_name",
    "session_id": "session_id",
    "session": "session_name",
    "repo": "@mozyo_repo",
    "server": "pid}-#{start_time",
    "socket": "socket_path",
    "version": "version",
}
# Titles, paths and screens can hold any separator that they could guess.
_FIELD, _PART = (f"~{os.urandom(5).hex()}~" for _ in range(2))
_PANE = "".join(f"#{{{name}}}{_FIELD}" for name in _FORMATS.values())
_SAME_PANE = ("id", "pid", "dead", "input_off", "command")
_SAME_LOOK = (*_SAME_PANE, "cursor_x", "cursor_y", "stamp")

Command = Sequence[str]


class Tmux:
    def __init__(self, socket: str | None = None) -> None:
        self.socket = socket
        # Without -u, a missing locale turns everything but ASCII into `_`.
        self.argv = ["tmux", "-u", *(["-S", socket] if socket else [])]

    async def run(self, *commands: Command, stdin: str = "") -> str:
        """Run the commands in one go. Each argument reaches its command unchanged."""
        with trio.move_on_after(_TIMEOUT):
            try:
                result = await programs.run([*self.argv, *chain(*commands)], stdin=stdin)
            except FileNotFoundError:
                raise MozyoError("tmux is not installed; install tmux 3.2a or later") from None
            if result.code:
                raise failure(result.err or result.out)
            return result.out
        raise MozyoError(f"tmux did not answer in {_TIMEOUT:.0f} s; check that `tmux list-panes` works")

    async def observe(self, ids: Collection[str], *, list_all: bool) -> tuple[list[Pane], dict[str, str]]:
        """Panes, and the screen of each of `ids` that exists, all from the same instant."""
        only = [] if list_all else ["-f", f"#{{m:* #{{pane_id}} *, {' '.join(ids)} }}"]
        commands: list[Command] = [["list-panes", "-a", *only, "-F", _PANE]]
        for pane in ids:
            # `-t` falls back to another pane when its own is missing, and a failure ends the chain.
            exists = f"#{{==:#{{pane_id}},{pane}}}"
            commands += [["display", "-p", _PART], ["if", "-F", "-t", pane, exists, f"capturep -ept {pane}"]]
        listing, *screens = (await self.run(*commands)).split(f"{_PART}\n")
        values = listing.split(_FIELD)[:-1]
        rows = [values[at : at + len(_FORMATS)] for at in range(0, len(values), len(_FORMATS))]
        fields = [dict(zip(_FORMATS, [row[0].strip(), *row[1:]], strict=True)) for row in rows]
        return msgspec.convert(fields, list[Pane], strict=False), dict(zip(ids, screens, strict=True))

    async def locate(self, target: str) -> str:
        """The id of the pane that a tmux target means. A session is never matched by prefix."""
        exact = f"={target}" if re.match(r"[^=$@%:][^:]*:", target) else target
        try:
            # Only the first command fails on a missing pane.
            out = await self.run(["capturep", "-pt", exact], ["display", "-pt", exact, "#{pane_id}"])
        except NoTarget as error:
            raise NoTarget(f"there is no pane {target!r}; `mozyo list` shows the panes") from error
        return out.split()[-1]

    async def history(self, pane: Pane, lines: int) -> str:
        return await self.run(["capture-pane", "-p", "-J", "-t", pane.id, "-S", str(-lines)])

    async def write(self, pane: Pane, data: str, *, stamp: str | None = None, exact: bool = True) -> bool:
        """Give `data` to the pane's program, unless the pane is no longer as `pane` describes it.

        The server checks and writes in one step. A buffer reaches this pane alone even in copy mode
        or with synchronized panes; pasting one into a dead pane would crash tmux before 3.4.
        If `exact`, a key that a person has just pressed there stops it too, drawn or not.
        """
        buffer = f"mozyo-{os.getpid()}-{pane.id[1:]}"
        unescaped = "S" if _since(pane.version, (3, 7)) else ""
        then = f"paste-buffer -dr{unescaped} -b {buffer} -t {pane.id}"
        if stamp:
            then += f" ; set -p -t {pane.id} @mozyo_stamp {shlex.quote(stamp)}"
        guard = _unchanged(pane, _SAME_LOOK if exact else _SAME_PANE)
        if exact:
            guard = f"#{{?{_keyed_since(pane, time.time() - _DRAWN)},0,{guard}}}"
        otherwise = f"delete-buffer -b {buffer} ; display -p changed"
        load = ["load-buffer", "-b", buffer, "-"]
        return not await self.run(load, ["if", "-F", "-t", pane.id, guard, then, otherwise], stdin=data)

    async def stamp(self, pane: Pane, stamp: str) -> None:
        if pane.stamp != stamp:
            await self.run(["set", "-p", "-t", pane.id, "@mozyo_stamp", stamp])

    async def press(self, pane: Pane, keys: Sequence[str]) -> None:
        """Send keys by their tmux names, to the program in this pane alone."""
        commands = [["copy-mode", "-q", "-t", pane.id], ["send-keys", "-t", pane.id, "--", *keys]]
        if pane.synchronized:
            option = ["-t", pane.id, "synchronize-panes"]
            # If the window does not synchronize it, the pane's own setting did.
            own = ["if", "-F", "-t", pane.id, "#{pane_synchronized}", "", f"set -p {' '.join(option)} on"]
            commands = [["set", "-p", *option, "off"], *commands, ["set", "-pu", *option], own]
        await self.run(*commands)

    async def alert(self, text: str) -> None:
        """Show `text` to everyone who is attached."""
        clients = await self.run(["list-clients", "-F", "#{client_name} #{version}"])
        shown = literal(f"mozyo: {text}").replace("%", "%%")
        for client, version in map(str.split, clients.splitlines()):
            # 3.2a takes no client here, but a client's name also names the session that it shows.
            flag = "-c" if _since(version, (3, 3)) else "-t"
            await self.run(["display-message", "-d", "10000", flag, client, shown])


def chain(*commands: Command) -> list[str]:
    """One argument list for several commands. tmux takes an argument's final `;` for a separator."""
    return [word for command in commands for word in (";", *(re.sub(r";\Z", r"\\;", a) for a in command))][1:]


def literal(text: str) -> str:
    """`text`, for a place where tmux expands formats."""
    return text.replace("#", "##")


def failure(stderr: str) -> MozyoError:
    said = " ".join(stderr.split())
    if re.search(r"Operation not permitted|Permission denied|Read-only file", said):
        return MozyoError(
            f"tmux is out of reach ({said}); a sandbox may be denying its socket. Run `mozyo setup` outside "
            "the sandbox, and call mozyo as a plain command, with no pipe, redirect or $variable"
        )
    if re.search(r"no server running|error connecting|server exited|lost server|no current target", said):
        return NoServer("no tmux server is running; start one with `mozyo`")
    return (NoTarget if "can't find" in said else MozyoError)(f"tmux: {said}")


def _since(version: str, release: tuple[int, int]) -> bool:
    """A version with no number, such as `master`, is newer than any."""
    found = re.search(r"(\d+)\.(\d+)", version)
    return not found or (int(found[1]), int(found[2])) >= release


def _keyed_since(pane: Pane, moment: float) -> str:
    """A format that is true if a client's keys go to the pane, and one came in that second or later."""
    field, ours = ("window_id", pane.window_id) if pane.synchronized else ("pane_id", pane.id)
    tests = ("session_attached", f"#{{==:#{{{field}}},{ours}}}", "#{==:#{pane_in_mode},0}")
    found = f"#{{?#{{>=:#{{session_activity}},{int(moment)}}},x,}}"
    for test in tests:
        found = f"#{{?{test},{found},}}"
    return f"#{{S:{found}}}"  # Inside the loop, the pane is each session's active one.


def _unchanged(pane: Pane, fields: Sequence[str]) -> str:
    now = " ".join(f"#{{{_FORMATS[field]}}}" for field in fields)
    values = (getattr(pane, field) for field in fields)
    before = " ".join(str(int(value) if isinstance(value, bool) else value) for value in values)
    return "#{==:" + now + "," + re.sub(r"[#,}]", r"#\g<0>", before) + "}"
