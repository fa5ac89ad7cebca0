"""The one gateway to GitHub's `gh`, which keeps the user's login to itself."""

import os
import subprocess

import trio

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.programs import Result

_NEEDS_LOGIN = 4
_PLAIN = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": "",
    "GH_DEBUG": "0",
    "CLICOLOR_FORCE": "0",
}


class NoGh(MozyoError):
    """`gh` is not installed, or not logged in."""


async def run(*args: str, stdin: bytes = b"", folder: str | None = None, host: str = "") -> Result:
    """Run `gh` in `folder`, whose remotes name the repository. The caller sets the deadline."""
    try:
        done = await trio.run_process(
            ["gh", *args],
            stdin=stdin or subprocess.DEVNULL,
            capture_stdout=True,
            capture_stderr=True,
            check=False,
            cwd=folder,
            env=os.environ | _PLAIN | ({"GH_HOST": host} if host else {}),
        )
    except OSError as error:
        if error.filename == "gh":
            raise NoGh("gh is not installed; install it, then run `gh auth login`") from None
        raise MozyoError(f"cannot run gh in {folder} ({error.strerror})") from None
    if done.returncode == _NEEDS_LOGIN:
        raise NoGh("gh is not logged in; run `gh auth login`")
    return Result(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))
