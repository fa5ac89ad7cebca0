"""Reading an issue of the project's GitHub repository, and opening a pull request there."""

import os

from mozyo_bridge.core.config import GitHub
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import config
from mozyo_bridge.host.trackers.board import Issue
from mozyo_bridge.host.trackers.pulls import Pull, Pulls
from mozyo_bridge.host.trackers.tracker import Comment

_TITLE, _BODY = 256, 65536
"""As much as GitHub takes."""


async def read_issue(root: str, number: int) -> tuple[Issue, list[Comment]]:
    repository = _repository(root)
    if issue := await repository.issue(number):
        return issue, await repository.discussion(number)
    raise MozyoError(f"this GitHub repository has no issue #{number}; check the number")


async def open_pull(root: str, head: str, title: str, body: str = "", base: str = "") -> Pull:
    """It pushes nothing, since a push runs the repository's hooks."""
    head, title = head.strip(), one_line(title).strip()
    if not head or not title:
        raise MozyoError("a pull request needs a branch and a title; give both")
    if len(title) > _TITLE or len(body) > _BODY:
        raise MozyoError(f"GitHub takes a title of {_TITLE} characters and a body of {_BODY}; shorten them")
    return await _repository(root).open(head, base.strip(), config.redact(title), config.redact(body))


def _repository(root: str) -> Pulls:
    return Pulls((config.load().github or GitHub()).under(os.environ).host, root)
