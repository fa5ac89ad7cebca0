"""GitHub, through `gh`: an entry is a comment on an issue or a pull request of this repository."""

import os
import re
from urllib.parse import urlencode, urlsplit

import trio
from msgspec import Struct

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.config import GitHub
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import config, gh
from mozyo_bridge.host.trackers.tracker import Comment, NoEntry, Refused, Reply, T, Tracker, Unanswered


class _User(Struct):
    login: str


class _Comment(Struct):
    id: int
    issue_url: str
    body: str | None = None
    user: _User | None = None
    created_at: str | None = None

    def comment(self) -> Comment:
        return Comment(str(self.id), self.user.login if self.user else None, self.created_at, self.body or "")


class Issues(Tracker):
    name = "GitHub"
    credentials = "`gh auth status`"

    def __init__(self, folder: str | None) -> None:
        self._host = (os.environ.get("GH_HOST") or (config.load().github or GitHub()).host).strip()
        self._folder, self._named, self._path = folder, os.environ.get("GH_REPO", ""), ""
        super().__init__(f"{self._host} {self._named}")

    async def user(self) -> str:
        try:
            return (await self._get("user", _User, Refused("gh's host is not a GitHub; check GH_HOST"))).login
        except Refused as error:
            if "not accessible by integration" in str(error):  # As in Actions: a good token, but no user's.
                return "a GitHub App"
            raise

    async def read(self, anchor: Anchor) -> Comment:
        missing = NoEntry(f"GitHub #{anchor.issue} has no comment {anchor.comment_id}; check both numbers")
        found = await self._get(f"{await self._issues()}/comments/{anchor.comment_id}", _Comment, missing)
        if not found.issue_url.endswith(f"/issues/{int(anchor.issue or 0)}"):
            raise missing
        return found.comment()

    async def _comments(self, ticket: Anchor) -> list[Comment]:
        return await self._comments_at(f"{await self._issues()}/{ticket.issue}", _missing(ticket))

    async def _comments_at(self, issue: str, missing: MozyoError) -> list[Comment]:
        return [each.comment() for each in await self._all(f"{issue}/comments", list[_Comment], missing)]

    async def _all(self, path: str, shape: type[list[T]], missing: MozyoError, **query: str) -> list[T]:
        """Every page, by GitHub's own links: it refuses page numbers in a long list."""
        path = f"{path}?{urlencode(query | {'per_page': 100})}"
        found: list[T] = []
        while True:
            reply = await self._call("GET", path, missing)
            found += self._decode(reply, shape)
            if not (link := re.search(r'<([^>]+)>; rel="next"', reply.headers.get("link", ""))):
                return found
            path = link[1]

    async def _add(self, ticket: Anchor, text: str) -> str:
        path = f"{await self._issues()}/{ticket.issue}/comments"
        return str(
            self._decode(await self._call("POST", path, _missing(ticket), {"body": text}), _Comment).id
        )

    async def _issues(self) -> str:
        return f"{await self._repository()}/issues"

    async def _repository(self) -> str:
        """gh picks the repository, and only among the remotes on hosts that the user has logged in to."""
        if not self._path:
            args = ["repo", "view", "--json", "url", "--jq", ".url", "--", *filter(None, [self._named])]
            with trio.move_on_after(self.timeout) as waiting:
                done = await gh.run(*args, folder=self._folder, host=self._host)
            if waiting.cancelled_caught or done.code:
                raise MozyoError("gh cannot reach this folder's GitHub repository; `gh repo view` shows why")
            url = urlsplit(done.out.strip())
            self._host, self._path = url.netloc, url.path
        return f"repos{self._path}"

    async def _exchange(self, method: str, path: str, body: bytes) -> Reply:
        args = ["api", "--include", "--method", method, path, *(["--input", "-"] if body else [])]
        done = await gh.run(*args, stdin=body.decode(), folder=self._folder, host=self._host)
        head, _, text = done.out.partition("\r\n\r\n")
        if not (status := re.match(r"HTTP/\S+ (\d{3})", head)):
            raise Unanswered("gh got no answer from GitHub")
        headers = {name.lower(): value for name, value in re.findall(r"\n([\w-]+): *([^\r]*)", head)}
        return Reply(int(status[1]), text.encode(), headers)


def _missing(ticket: Anchor) -> NoEntry:
    return NoEntry(f"this GitHub repository has no issue #{ticket.issue}; check --issue")
