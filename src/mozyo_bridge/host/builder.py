"""The gateway's other half: builds and removes sessions and windows, through libtmux."""

import glob
import os
import re
import shutil
import sysconfig
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import libtmux
import trio
from libtmux.common import tmux_cmd
from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import SessionExists
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.host import paths
from mozyo_bridge.host.tmux import Command, Tmux, chain, failure, literal

_TIMEOUT = 30.0
# A running tmux server would give the agents its own, older values of these.
_HANDED_ON = ("MOZYO_BRIDGE_HOME", "XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR")


class Launch(Struct, frozen=True):
    """A program to run in a window of its own."""

    name: str
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = {}

    def arguments(self) -> list[str]:
        # With more than one word, tmux runs the program itself and the user's shell plays no part.
        settings = [f"{name}={value}" for name, value in self.env.items()]
        return ["-c", literal(str(self.cwd)), "--", "env", *settings, *self.argv]


def launch(name: str, profile: Profile, cwd: Path) -> Launch:
    if not profile.command or not shutil.which(profile.command[0]):
        how = f" (`{profile.install}`)" if profile.install else ""
        raise MozyoError(f"{profile.name} is not installed, or not on PATH; install it{how} and try again")
    search = os.environ.get("PATH", os.defpath)
    if not shutil.which("mozyo"):
        search += os.pathsep + sysconfig.get_path("scripts")
    handed_on = {key: str(paths.absolute(value)) for key in _HANDED_ON if (value := os.environ.get(key))}
    return Launch(name, profile.command, cwd, {"PATH": search, **handed_on})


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
            whole = [["destroy-unattached", "off"], ["@mozyo_repo", str(launch.cwd)]] if first else []
            return [["set", "-t", target, *option] for option in window + whole]

        done = await self._call(create, *settings(f"={session}:={launch.name}"))
        if any(line.startswith("duplicate session") for line in done.stderr):
            raise SessionExists(f"tmux: {done.stderr[-1]}; try again")
        if not (pane := next((line for line in done.stdout if re.fullmatch(r"%\d+", line)), None)):
            raise failure("\n".join(done.stderr))
        if done.returncode:  # One of the user's hooks has failed, or has renamed the window.
            await self._call(["rename-window", "-t", pane, literal(launch.name)], *settings(pane))
        return pane

    async def respawn(self, pane: str, launch: Launch) -> None:
        await self._run(["respawn-pane", "-k", "-t", pane, *launch.arguments()])

    async def release(self, pane: str) -> None:
        await self._run(["set", "-pu", "-t", pane, "remain-on-exit"])

    async def kill(self, pane: str) -> None:
        await self._run(["kill-pane", "-t", pane])

    async def rename(self, pane: str, name: str) -> None:
        await self._run(
            ["rename-window", "-t", pane, literal(name)], ["set", "-w", "-t", pane, "allow-rename", "off"]
        )

    async def select(self, pane: str) -> None:
        await self._run(["select-window", "-t", pane])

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
