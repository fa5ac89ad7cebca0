"""Reading an issue of the project's GitHub repository, and opening a pull request there."""

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import config, gh
from mozyo_bridge.host.trackers.board import Issue
from mozyo_bridge.host.trackers.pulls import Pull, Pulls
from mozyo_bridge.host.trackers.tracker import Comment


async def read_issue(root: str, number: int) -> tuple[Issue, list[Comment]]:
    repository = Pulls(root)
    if issue := await repository.issue(number):
        return issue, await repository.discussion(issue)
    raise MozyoError(f"this GitHub repository has no issue #{number}; check the number")


async def open_pull(root: str, head: str, title: str, body: str = "", base: str = "") -> Pull:
    """It pushes nothing, since a push runs the repository's hooks."""
    head, title = head.strip(), one_line(title).strip()
    if not head or not title:
        raise MozyoError("a pull request needs a branch and a title; give both")
    if len(title) > gh.MAX_TITLE or len(body) > gh.MAX_BODY:
        raise MozyoError(f"shorten the title to {gh.MAX_TITLE} characters and the body to {gh.MAX_BODY}")
    return await Pulls(root).open(head, base.strip(), config.redact(title), config.redact(body))
