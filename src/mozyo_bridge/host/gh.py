"""The one gateway to GitHub's `gh`, which keeps the user's login to itself."""

import os

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import programs

MAX_TITLE, MAX_BODY, MAX_LABEL = 256, 65_536, 50
"""As many characters as GitHub takes."""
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


async def run(*args: str, stdin: str = "", folder: str | None = None, host: str = "") -> programs.Result:
    """Run `gh` in `folder`, whose remotes name the repository. The caller sets the deadline."""
    env = os.environ | _PLAIN | ({"GH_HOST": host} if host else {})
    try:
        done = await programs.run(["gh", *args], stdin=stdin, env=env, cwd=folder)
    except OSError as error:
        if error.filename == "gh":
            raise NoGh("gh is not installed; install it, then run `gh auth login`") from None
        raise MozyoError(f"cannot run gh in {folder} ({error.strerror})") from None
    if done.code == _NEEDS_LOGIN:
        raise NoGh("gh is not logged in; run `gh auth login`")
    return done
