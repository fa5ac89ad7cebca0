"""What agents need of a GitHub repository around their work: an issue's discussion, and a pull request."""

from urllib.parse import quote, urlencode

from msgspec import Struct

from mozyo_bridge.host.trackers.board import Board, Issue, Repository
from mozyo_bridge.host.trackers.tracker import Comment, NoEntry, Refused

_HIDDEN = Refused("gh's login cannot reach this repository's pull requests; check `gh auth status`")


class Pull(Struct):
    number: int
    html_url: str


class Pulls(Board):
    async def discussion(self, issue: Issue) -> list[Comment]:
        return await self._comments_at(issue.url, NoEntry(f"GitHub #{issue.number} has just been deleted"))

    async def open(self, head: str, base: str, title: str, body: str) -> Pull:
        """The open pull request from `head`, made now if there is none. A fork's is `OWNER:BRANCH`."""
        repository = await self._repository()
        if ":" not in head:
            unpushed = NoEntry(f"GitHub has no branch {head!r}; push it first")
            await self._call("GET", f"{repository}/branches/{quote(head, safe='')}", unpushed)
            head = f"{repository.split('/')[1]}:{head}"
        base = base or (await self._get(repository, Repository, _HIDDEN)).default_branch
        ends = {"head": head, "base": base}
        if earlier := await self._get(f"{repository}/pulls?{urlencode(ends)}", list[Pull], _HIDDEN):
            return earlier[0]
        fields = ends | {"title": title, "body": body}
        return self._decode(await self._call("POST", f"{repository}/pulls", _HIDDEN, fields), Pull)
