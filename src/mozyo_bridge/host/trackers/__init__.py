"""The trackers that the user has configured. One that is not configured costs no import and no call."""

import os
import shlex
import shutil
import sys
from typing import TYPE_CHECKING, Literal

import trio
from msgspec import Struct

from mozyo_bridge.core.anchor import Source
from mozyo_bridge.core.config import GITHUB_TOKENS
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import config

if TYPE_CHECKING:
    from mozyo_bridge.host.trackers.tracker import Tracker

_NEEDS: dict[Source, str] = {
    "redmine": "set REDMINE_URL and REDMINE_API_KEY, or url and api_key under [redmine] in {file}",
    "asana": "set ASANA_TOKEN, or token under [asana] in {file}",
    "github": "install gh and run `gh auth login`",
}
_HEALTH_DEADLINE = 4.0


class Health(Struct, frozen=True):
    status: Literal["ok", "skipped", "error"]
    detail: str
    remedy: str | None = None
    """A shell command."""


def is_set(source: Source) -> bool:
    """Whether there is anything to ask. Settings that cannot be read count: they may name a tracker."""
    try:
        return all(_needed(source))
    except MozyoError:
        return True


def configured(source: Source, folder: str | None = None) -> "Tracker | None":
    """`folder` is where `gh` looks for the repository. Whether it is logged in shows only on use."""
    if not all(needed := _needed(source)):
        return None
    if source == "redmine":
        from mozyo_bridge.host.trackers.redmine import Redmine

        return Redmine(*needed)
    if source == "asana":
        from mozyo_bridge.host.trackers.asana import Asana

        return Asana(config.load().asana.under(os.environ).url, *needed)
    from mozyo_bridge.host.trackers.github import Issues

    return Issues(folder)


def required(source: Source, folder: str | None = None) -> "Tracker":
    if tracker := configured(source, folder):
        return tracker
    raise MozyoError(f"{source} is not configured; {_NEEDS[source].format(file=config.path())}")


async def health(source: Source) -> Health:
    """Whether the tracker knows the user, if they have set any part of it."""
    file = config.path()
    remedy = f"mkdir -p {shlex.quote(str(file.parent))} && ${{EDITOR:-vi}} {shlex.quote(str(file))}"
    try:
        # That gh is installed does not mean that it is meant for us.
        signs = (
            [config.load().github, *map(os.getenv, GITHUB_TOKENS)] if source == "github" else _needed(source)
        )
        if not any(signs):
            return Health("skipped", "not configured")
        if source == "github":
            install = "brew install gh" if sys.platform == "darwin" else "sudo apt-get install gh"
            remedy = "gh auth login" if is_set(source) else install
        tracker = await trio.to_thread.run_sync(required, source)
        with trio.move_on_after(_HEALTH_DEADLINE):
            return Health("ok", f"logged in as {await tracker.user()}")
    except MozyoError as error:
        return Health("error", str(error), remedy)
    return Health("error", f"{tracker.name} gave no answer in {_HEALTH_DEADLINE:g} s", "mozyo doctor")


def _needed(source: Source) -> list[str]:
    """What the user has to provide. A part that they have not is empty."""
    if source == "redmine":
        redmine = config.load().redmine.under(os.environ)
        return [redmine.url, redmine.api_key]
    return [config.load().asana.under(os.environ).token if source == "asana" else shutil.which("gh") or ""]
