"""The trackers that the user has configured. One that is not configured costs no import and no call."""

import os
import shlex
import shutil
import sys
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import trio
from msgspec import Struct

from mozyo_bridge.core.anchor import Source
from mozyo_bridge.core.config import GITHUB_TOKENS, GitHub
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


def configured(source: Source, folder: str | None = None) -> "Tracker | None":
    """`folder` is where `gh` looks for the repository. Whether it is logged in shows only on use."""
    settings = config.load()
    if source == "redmine" and (redmine := settings.redmine.under(os.environ)).url and redmine.api_key:
        from mozyo_bridge.host.trackers.redmine import Redmine

        return Redmine(redmine.url, redmine.api_key)
    if source == "asana" and (asana := settings.asana.under(os.environ)).token:
        from mozyo_bridge.host.trackers.asana import Asana

        return Asana(asana.url, asana.token)
    if source == "github" and shutil.which("gh"):
        from mozyo_bridge.host.trackers.github import Issues

        return Issues((settings.github or GitHub()).under(os.environ).host, folder)
    return None


def is_set(source: Source) -> bool:
    """Whether there is anything to ask. Settings that cannot be read count: they may name a tracker."""
    try:
        return shutil.which("gh") is not None if source == "github" else _is_wanted(source)
    except MozyoError:
        return True


def required(source: Source, folder: str | None = None) -> "Tracker":
    if tracker := configured(source, folder):
        return tracker
    raise MozyoError(_unconfigured(source))


async def health() -> dict[str, Health]:
    """Ask each configured tracker whether it knows the user."""
    found: dict[str, Health] = {}

    async def check(source: Source) -> None:
        found[source] = await _health(source)

    async with trio.open_nursery() as nursery:
        for source in get_args(Source):
            nursery.start_soon(check, source)
    return {source: found[source] for source in get_args(Source)}


async def _health(source: Source) -> Health:
    file = config.path()
    edit = f"mkdir -p {shlex.quote(str(file.parent))} && ${{EDITOR:-vi}} {shlex.quote(str(file))}"
    try:
        if not _is_wanted(source):
            return Health("skipped", "not configured")
        tracker = await trio.to_thread.run_sync(partial(configured, source))
    except MozyoError as error:
        return Health("error", str(error), edit)
    if tracker is None:
        install = "brew install gh" if sys.platform == "darwin" else "sudo apt-get install gh"
        return Health("error", _unconfigured(source), install if source == "github" else edit)
    with trio.move_on_after(_HEALTH_DEADLINE):
        try:
            return Health("ok", f"logged in as {await tracker.user()}")
        except MozyoError as error:
            return Health("error", str(error), "gh auth login" if source == "github" else edit)
    return Health("error", f"{tracker.name} gave no answer in {_HEALTH_DEADLINE:g} s", "mozyo doctor")


def _is_wanted(source: Source) -> bool:
    """Whether the user has set any part of it."""
    settings = config.load()
    if source == "redmine":
        redmine = settings.redmine.under(os.environ)
        return bool(redmine.url or redmine.api_key)
    if source == "asana":
        return bool(settings.asana.under(os.environ).token)
    return settings.github is not None or any(map(os.environ.get, GITHUB_TOKENS))


def _unconfigured(source: Source) -> str:
    return f"{source} is not configured; {_NEEDS[source].format(file=config.path())}"
