"""The gateway's other half: builds and removes sessions and windows, through libtmux."""

import glob
import math
import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import libtmux
import trio
from libtmux.common import tmux_cmd
from msgspec import Struct, structs

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import SessionExists
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.host import paths
from mozyo_bridge.host.tmux import Command, Tmux, chain, failure, literal

_TIMEOUT = 30.0
# A running tmux server would give the agents its own, older values of these.
_HANDED_ON = ("MOZYO_BRIDGE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR")
_TILE = (80, 24)
# Being a writer for a moment keeps the opening from blocking for ever, if the real one has already died.
_COPY_PIPE = 'exec 3<>"$0" <"$0" 3>&- && exec cat'


class Launch(Struct, frozen=True):
    """A program to run in a window of its own."""

    name: str
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = {}
    tags: Mapping[str, str] = {}
    """Options of ours for its pane."""

    def privately(self, script: Path) -> "Launch":
        """The same, with the environment in `script`: any user of the machine can read a command line."""
        script.touch(mode=0o600)
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in self.env.items()]
        script.write_bytes(os.fsencode("".join(lines)))
        argv = ["/bin/sh", "-c", '. "$0" && exec "$@"', str(script), *self.argv]
        return structs.replace(self, argv=argv, env={})

    def arguments(self) -> list[str]:
        # With more than one word, tmux runs the program itself and the user's shell plays no part.
        settings = [f"{name}={value}" for name, value in self.env.items()]
        return ["-c", literal(str(self.cwd)), "--", "env", *settings, *self.argv]


def launch(name: str, profile: Profile, cwd: Path) -> Launch:
    env = environment()
    check_installed(profile, env["PATH"])
    return Launch(name, profile.command, cwd, env)


def check_installed(profile: Profile, search: str) -> None:
    if not profile.command or not shutil.which(profile.command[0], path=search):
        how = f" (`{profile.install}`)" if profile.install else ""
        raise MozyoError(f"{profile.name} is not installed, or not on PATH; install it{how} and try again")


def environment() -> dict[str, str]:
    """What an agent gets of our own environment."""
    search = os.environ.get("PATH", os.defpath)
    if not shutil.which("mozyo"):
        search += os.pathsep + sysconfig.get_path("scripts")
    handed_on = {key: str(paths.absolute(value)) for key in _HANDED_ON if (value := os.environ.get(key))}
    return {"PATH": search, **handed_on}


class Builder:
    def __init__(self, tmux: Tmux) -> None:
        self._server = libtmux.Server(socket_path=tmux.socket)

    async def add_window(self, session: str, launch: Launch, *, first: bool) -> str:
        """Open a window, in a new session if it is the `first`, and return its pane's id.

        The pane outlives its program until `release`, so that a failed start can be read.
        """
        new = ["-dP", "-F", "#{pane_id}", "-n", literal(launch.name), *launch.arguments()]
        create = (
            ["new-session", "-s", literal(session), *new]
            if first
            else ["new-window", "-t", f"={session}:", *new]
        )

        def settings(target: str) -> list[Command]:
            window = [["-p", "remain-on-exit", "on"], ["-w", "allow-rename", "off"]]
            window += [["-p", *tag] for tag in launch.tags.items()]
            repo = launch.tags.get("@mozyo_repo", str(launch.cwd))
            whole = [["destroy-unattached", "off"], ["@mozyo_repo", repo]] if first else []
            return [["set", "-t", target, *option] for option in window + whole]

        done = await self._call(create, *settings(f"={session}:={launch.name}"))
        if any(line.startswith("duplicate session") for line in done.stderr):
            raise SessionExists(f"tmux: {done.stderr[-1]}; try again")
        if not (pane := next((line for line in done.stdout if re.fullmatch(r"%\d+", line)), None)):
            raise failure("\n".join(done.stderr))
        if done.returncode:  # One of the user's hooks has failed, or has renamed the window.
            await self._call(["rename-window", "-t", pane, literal(launch.name)], *settings(pane))
        return pane

    async def add_display(self, session: str, name: str, pipes: Mapping[str, Path]) -> None:
        """Open a window in the background, with a titled pane that copies each named pipe to its screen."""
        window = ""
        for title, pipe in pipes.items():
            new = ["-dP", "-F", "#{window_id} #{pane_id}", "--", "/bin/sh", "-c", _COPY_PIPE, str(pipe)]
            create = ["split-window", "-t", window] if window else ["new-window", "-t", session, "-n", name]
            if not (done := await self._call([*create, *new])).stdout:
                raise failure("\n".join(done.stderr))
            window, pane = done.stdout[0].split()
            await self._run(
                ["set", "-p", "-t", pane, "remain-on-exit", "off"],
                ["set", "-p", "-t", pane, "@mozyo_display", title],
                ["set", "-w", "-t", pane, "pane-border-status", "top"],
                ["set", "-w", "-t", pane, "pane-border-format", " #{@mozyo_display} "],
                ["select-layout", "-t", pane, "tiled"],
            )

    async def respawn(self, pane: str, launch: Launch) -> None:
        await self._run(["respawn-pane", "-k", "-t", pane, *launch.arguments()])

    async def tile(self, pane: str, beside: str, tiles: int) -> bool:
        """Move a pane into another's window, which will then hold `tiles`, if there is room."""
        rows = math.ceil(math.sqrt(tiles))
        width, height = (_TILE[0] + 1) * math.ceil(tiles / rows), (_TILE[1] + 1) * rows
        # A window that no one looks at is 80 by 24 in all. It follows the terminal again once attached.
        grow = f"resize-window -t {beside} -x {width} -y {height} ; set -wu -t {beside} window-size"
        title = "#{?@mozyo_member, #{@mozyo_member} , #{@mozyo_side} }"
        await self._run(["if", "-F", "-t", beside, "#{==:#{session_attached},0}", grow])
        joined = await self._call(
            ["join-pane", "-d", "-s", pane, "-t", beside],
            ["select-layout", "-t", beside, "tiled"],
            ["set", "-w", "-t", beside, "pane-border-status", "top"],
            ["set", "-w", "-t", beside, "pane-border-format", title],
        )
        return not joined.returncode

    async def tag(self, pane: str, tags: Mapping[str, str]) -> None:
        """Make the pane ours: it gets these options, and outlives its program."""
        options = {**tags, "remain-on-exit": "on"}
        await self._run(*(["set", "-p", "-t", pane, *option] for option in options.items()))

    async def side_panes(self) -> dict[str, str]:
        """By id, the names of the panes that were opened beside a team's agents."""
        listing = await self._call(["list-panes", "-af", "#{@mozyo_side}", "-F", "#{pane_id} #{@mozyo_side}"])
        return dict(line.split(" ", 1) for line in listing.stdout)

    async def release(self, pane: str) -> None:
        await self._run(["set", "-pu", "-t", pane, "remain-on-exit"])

    async def kill(self, pane: str) -> None:
        await self._run(["kill-pane", "-t", pane])

    async def rename(self, pane: str, name: str) -> None:
        await self._run(
            ["rename-window", "-t", pane, literal(name)], ["set", "-w", "-t", pane, "allow-rename", "off"]
        )

    async def select(self, pane: str) -> None:
        await self._run(["select-window", "-t", pane], ["select-pane", "-t", pane])

    async def source(self, path: Path) -> None:
        await self._run(["source-file", glob.escape(str(path))])

    async def _run(self, *commands: Command) -> None:
        if (done := await self._call(*commands)).returncode:
            raise failure("\n".join(done.stderr or done.stdout))

    async def _call(self, *commands: Command) -> tmux_cmd:
        # Shielded, so that whatever gets built is known to the caller, who may have to remove it.
        with trio.move_on_after(_TIMEOUT, shield=True):
            run = partial(self._server.cmd, "-u", *chain(*commands))
            return await trio.to_thread.run_sync(run, abandon_on_cancel=True)
        raise MozyoError(
            f"tmux did not finish `{commands[0][0]}` in {_TIMEOUT:.0f} s; check your tmux config"
        )
