"""GitHub, through `gh`: an entry is a comment on an issue or a pull request of this repository."""

import os
import re
from itertools import count
from urllib.parse import urlsplit

import trio
from msgspec import Struct

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import gh
from mozyo_bridge.host.trackers.tracker import Comment, NoEntry, Refused, Reply, Tracker, Unanswered

_PAGE = 100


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

    def __init__(self, host: str, folder: str | None) -> None:
        self._host, self._folder, self._named = host, folder, os.environ.get("GH_REPO", "")
        self._repository = ""
        super().__init__(f"{host} {self._named}")

    async def user(self) -> str:
        return (await self._get("user", _User, Refused("gh's host is not a GitHub; check GH_HOST"))).login

    async def read(self, anchor: Anchor) -> Comment:
        missing = NoEntry(f"GitHub #{anchor.issue} has no comment {anchor.comment_id}; check both numbers")
        found = await self._get(f"{await self._issues()}/comments/{anchor.comment_id}", _Comment, missing)
        if not found.issue_url.endswith(f"/issues/{int(anchor.issue or 0)}"):
            raise missing
        return found.comment()

    async def _comments(self, ticket: Anchor) -> list[Comment]:
        comments: list[Comment] = []
        for number in count(1):
            path = f"{await self._issues()}/{ticket.issue}/comments?per_page={_PAGE}&page={number}"
            page = await self._get(path, list[_Comment], _missing(ticket))
            comments += (each.comment() for each in page)
            if len(page) < _PAGE:
                break
        return comments

    async def _add(self, ticket: Anchor, text: str) -> str:
        path = f"{await self._issues()}/{ticket.issue}/comments"
        return str(
            self._decode(await self._call("POST", path, _missing(ticket), {"body": text}), _Comment).id
        )

    async def _issues(self) -> str:
        """gh picks the repository, and only among the remotes on hosts that the user has logged in to."""
        if not self._repository:
            args = ["repo", "view", "--json", "url", "--jq", ".url", "--", *filter(None, [self._named])]
            with trio.move_on_after(self.timeout) as waiting:
                done = await gh.run(*args, folder=self._folder, host=self._host)
            if waiting.cancelled_caught or done.code:
                raise MozyoError("gh cannot reach this folder's GitHub repository; `gh repo view` shows why")
            url = urlsplit(done.out.strip())
            self._host, self._repository = url.netloc, url.path
        return f"repos{self._repository}/issues"

    async def _exchange(self, method: str, path: str, body: bytes) -> Reply:
        args = ["api", "--include", "--method", method, path, *(["--input", "-"] if body else [])]
        done = await gh.run(*args, stdin=body, folder=self._folder, host=self._host)
        head, _, text = done.out.partition("\r\n\r\n")
        if not (status := re.match(r"HTTP/\S+ (\d{3})", head)):
            raise Unanswered("gh got no answer from GitHub")
        wait = re.search(r"(?im)^retry-after: *(\d+)", head)
        spent = status[1] == "403" and re.search(r"(?im)^x-ratelimit-remaining: *0\b", head)
        return Reply(429 if spent else int(status[1]), text.encode(), wait[1] if wait else "")


def _missing(ticket: Anchor) -> NoEntry:
    return NoEntry(f"this GitHub repository has no issue #{ticket.issue}; check --issue")
