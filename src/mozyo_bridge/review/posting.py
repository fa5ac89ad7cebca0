"""`--post`: the report as one comment on the pull request.

A report too long for GitHub is cut at the end of a line and says so; the most severe findings come first,
so they stay.
"""

from mozyo_bridge.core.change import Change
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import config, gh
from mozyo_bridge.review import pulls

# It goes on top, where no code block that the cut leaves open can swallow it.
_NOTICE = "> This report is cut at GitHub's size limit. The output of `mozyo review` has all of it.\n\n"


def destination(change: Change) -> str:
    """Where a report would go. Ask before the review, which costs money."""
    if not change.pull_url:
        raise MozyoError("--post needs a pull request; give its number or URL as the target")
    return change.pull_url


async def post(change: Change, markdown: str) -> str:
    """The comment's URL."""
    markdown = config.redact(markdown)
    if len(markdown) > gh.MAX_BODY:
        kept = markdown[: gh.MAX_BODY - len(_NOTICE)]
        markdown = _NOTICE + (kept.rpartition("\n")[0] or kept)
    return await pulls.comment(destination(change), markdown)
