"""Redmine: an entry is a journal of an issue."""

from msgspec import Struct

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.trackers.tracker import Comment, Failed, NoEntry, Refused, Reply
from mozyo_bridge.host.trackers.web import WebTracker


class _User(Struct, frozen=True):
    name: str | None = None
    login: str = ""


class _Journal(Struct):
    id: int
    user: _User = _User()
    notes: str | None = None
    created_on: str | None = None
    private_notes: bool = False


class _Issue(Struct):
    journals: list[_Journal] = []


class _IssueReply(Struct):
    issue: _Issue


class _UserReply(Struct):
    user: _User


class Redmine(WebTracker):
    name = "Redmine"
    credentials = "REDMINE_API_KEY, or api_key in config.toml"

    def __init__(self, url: str, key: str) -> None:
        super().__init__(url, "X-Redmine-API-Key", key)
        self._login: str | None = None

    async def user(self) -> str:
        """Asked before all else: Redmine serves a wrong key as an anonymous visitor, and does not say so."""
        if self._login is None:
            wrong = Refused("there is no Redmine at the configured url; check it, and its sub-path")
            self._login = (await self._get("users/current.json", _UserReply, wrong)).user.login
        return self._login

    async def read(self, anchor: Anchor) -> Comment:
        for comment in await self._comments(anchor):
            if int(comment.id) == int(anchor.journal or 0):
                return comment
        raise NoEntry(
            f"Redmine #{anchor.issue} has no journal {anchor.journal} that you may see; "
            "give the N of the entry's #change-N link, not of #note-N"
        )

    async def _comments(self, ticket: Anchor) -> list[Comment]:
        await self.user()
        reply = await self._get(f"issues/{ticket.issue}.json?include=journals", _IssueReply, _missing(ticket))
        return [
            Comment(str(each.id), each.user.name, each.created_on, each.notes or "", each.private_notes)
            for each in sorted(reply.issue.journals, key=lambda journal: journal.id)
        ]

    async def _add(self, ticket: Anchor, text: str) -> None:
        await self.user()
        await self._call("PUT", f"issues/{ticket.issue}.json", _missing(ticket), {"issue": {"notes": text}})

    def _failure(self, reply: Reply) -> MozyoError:
        if reply.status == 403 and self._login is None:
            return Refused("Redmine's REST API is off; turn it on in Administration > Settings > API")
        if reply.status == 422 and b'"errors":[]' in reply.body:
            return Failed("others keep changing the Redmine issue; try again")
        return super()._failure(reply)


def _missing(ticket: Anchor) -> NoEntry:
    return NoEntry(f"Redmine has no issue #{ticket.issue}; check --issue")
