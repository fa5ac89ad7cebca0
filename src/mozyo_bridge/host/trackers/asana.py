"""Asana: an entry is a comment among a task's stories."""

import re
from typing import Generic, TypeVar
from urllib.parse import quote

from msgspec import Struct

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.host.trackers.tracker import Comment, NoEntry, Refused
from mozyo_bridge.host.trackers.web import WebTracker

T = TypeVar("T")

_FIELDS = "opt_fields=type,text,target,created_at,created_by.name"
_PLACE = r"0/(?:inbox|search)/\d+|0/\w+|1/.+/task"
_LINK = rf"(?i)https://app\.asana\.com/(?:{_PLACE})/(\d+)(?:/(?:comment/)?(\d+))?(?:[/?#].*)?"


class _Named(Struct, frozen=True):
    gid: str = ""
    name: str = ""
    notes: str = ""


class _Story(Struct):
    gid: str
    type: str = "comment"
    text: str | None = None
    target: _Named | None = None
    created_at: str | None = None
    created_by: _Named | None = None

    def comment(self) -> Comment:
        author = self.created_by.name if self.created_by else None
        return Comment(self.gid, author, self.created_at, self.text or "")


class _Page(Struct):
    offset: str


class _Data(Struct, Generic[T]):
    data: T
    next_page: _Page | None = None


class Asana(WebTracker):
    name = "Asana"
    credentials = "ASANA_TOKEN, or token in config.toml"

    def __init__(self, url: str, token: str) -> None:
        super().__init__(url, "Authorization", f"Bearer {token}")

    async def user(self) -> str:
        wrong = Refused("there is no Asana at the url in config.toml; correct or remove it")
        return (await self._get("users/me", _Data[_Named], wrong)).data.name

    async def read(self, anchor: Anchor) -> Comment:
        gid = anchor.comment_id or _linked_comment(anchor)
        if gid is None:
            path = f"{_task(anchor)}?opt_fields=name,notes"
            task = (await self._get(path, _Data[_Named], _missing(anchor))).data
            return Comment(task.gid, None, None, f"{task.name}\n\n{task.notes}")
        missing = NoEntry(f"Asana task {anchor.task_id} has no comment {gid}; check both ids")
        if not gid.isdecimal():
            raise missing
        story = (await self._get(f"stories/{gid}?{_FIELDS}", _Data[_Story], missing)).data
        if story.type != "comment" or not story.target or story.target.gid != anchor.task_id:
            raise missing
        return story.comment()

    async def _comments(self, ticket: Anchor) -> list[Comment]:
        path = first = f"{_task(ticket)}/stories?limit=100&{_FIELDS}"
        comments: list[Comment] = []
        while True:
            page = await self._get(path, _Data[list[_Story]], _missing(ticket))
            comments += (story.comment() for story in page.data)
            if not page.next_page:
                return comments
            path = f"{first}&offset={quote(page.next_page.offset, safe='')}"

    async def _add(self, ticket: Anchor, text: str) -> str:
        path = f"{_task(ticket)}/stories"
        reply = await self._call("POST", path, _missing(ticket), {"data": {"text": text}})
        return self._decode(reply, _Data[_Story]).data.gid


def _linked_comment(anchor: Anchor) -> str | None:
    """The link is only ever parsed. It came in a message, so no request goes to it."""
    link = re.fullmatch(_LINK, anchor.anchor_url or "")
    if not link or link[1] != anchor.task_id:
        raise NoEntry(f"--anchor-url is not a link into Asana task {anchor.task_id}; give --comment-id")
    return link[2]


def _task(ticket: Anchor) -> str:
    if not (ticket.task_id or "").isdecimal():
        raise _missing(ticket)
    return f"tasks/{ticket.task_id}"


def _missing(ticket: Anchor) -> NoEntry:
    return NoEntry(f"Asana has no task {ticket.task_id}; check --task-id")
