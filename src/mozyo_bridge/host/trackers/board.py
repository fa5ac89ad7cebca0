"""A GitHub repository's issues themselves, for the tasks that mirror them."""

from contextlib import suppress

from msgspec import Raw, Struct

from mozyo_bridge.host.trackers.github import Issues
from mozyo_bridge.host.trackers.tracker import NoEntry, Refused

_NO_ISSUES = Refused("this GitHub repository has no issues page; turn it on in the repository's settings")


class _Label(Struct):
    name: str


class Repository(Struct):
    full_name: str
    default_branch: str


class Issue(Struct):
    url: str
    """Its place in the API. After a transfer, this and `number` are another repository's."""
    number: int
    title: str
    state: str
    labels: list[_Label]
    body: str | None = None
    state_reason: str | None = None
    pull_request: Raw = Raw()


class Board(Issues):
    async def name_of_repository(self) -> str:
        await self._repository()
        return self._host + self._path

    async def was_named(self, name: str) -> bool:
        """Whether GitHub redirects that name here, as it does after a rename or a change of owner."""
        host, _, path = name.partition("/")
        with suppress(NoEntry, Refused):
            if host == self._host:
                return f"/{(await self._get(f'repos/{path}', Repository, NoEntry())).full_name}" == self._path
        return False

    async def issues(self, **query: str) -> list[Issue]:
        """Oldest first. This asks the listing, since the search lags behind and stops at 1,000."""
        found = await self._all(await self._issues(), list[Issue], _NO_ISSUES, direction="asc", **query)
        return [issue for issue in found if not issue.pull_request]

    async def issue(self, number: int) -> Issue | None:
        try:
            return await self._get(f"{await self._issues()}/{number}", Issue, NoEntry())
        except NoEntry:
            return None

    async def create(self, title: str, body: str, labels: list[str]) -> Issue:
        fields = {"title": title, "body": body, "labels": labels}
        return self._decode(await self._call("POST", await self._issues(), _NO_ISSUES, fields), Issue)

    async def close(self, issue: Issue, reason: str) -> None:
        await self._call("PATCH", issue.url, _NO_ISSUES, {"state": "closed", "state_reason": reason})
