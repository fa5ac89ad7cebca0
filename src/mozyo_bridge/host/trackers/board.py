"""A GitHub repository's issues themselves, for the tasks that mirror them."""

from itertools import count
from urllib.parse import urlencode

from msgspec import Raw, Struct

from mozyo_bridge.host.trackers.github import Issues
from mozyo_bridge.host.trackers.tracker import NoEntry, Refused

_PAGE = 100
_NO_ISSUES = Refused("this GitHub repository has no issues page; turn it on in the repository's settings")


class _Label(Struct):
    name: str


class Issue(Struct):
    number: int
    title: str
    state: str
    labels: list[_Label]
    body: str | None = None
    state_reason: str | None = None
    pull_request: Raw = Raw()


class Board(Issues):
    async def name_of_repository(self) -> str:
        path = await self._issues()
        return self._host + path.removeprefix("repos").removesuffix("/issues")

    async def issues(self, **query: str) -> list[Issue]:
        """Oldest first. This asks the listing, since the search lags behind and stops at 1,000."""
        found: list[Issue] = []
        for number in count(1):
            asked = urlencode(query | {"direction": "asc", "per_page": _PAGE, "page": number})
            page = await self._get(f"{await self._issues()}?{asked}", list[Issue], _NO_ISSUES)
            found += (issue for issue in page if not issue.pull_request)
            if len(page) < _PAGE:
                break
        return found

    async def issue(self, number: int) -> Issue | None:
        try:
            return await self._get(f"{await self._issues()}/{number}", Issue, NoEntry())
        except NoEntry:
            return None

    async def create(self, title: str, body: str, labels: list[str]) -> Issue:
        fields = {"title": title, "body": body, "labels": labels}
        return self._decode(await self._call("POST", await self._issues(), _NO_ISSUES, fields), Issue)

    async def close(self, number: int, reason: str) -> None:
        fields = {"state": "closed", "state_reason": reason}
        await self._call("PATCH", f"{await self._issues()}/{number}", _NO_ISSUES, fields)
