"""A tracker that is reached over HTTP, with a token in a header."""

import re

import httpx2

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.trackers.tracker import Reply, Tracker, Unanswered


class WebTracker(Tracker):
    def __init__(self, url: str, header: str, token: str) -> None:
        super().__init__(url)
        if not re.fullmatch(r"(?i)https?://[^\s/?#]+[^\s?#]*", url):
            raise MozyoError(f"{self.name}'s url must start with https:// or http:// and have no query")
        if not (token.isascii() and token.isprintable()):
            raise MozyoError(f"{self.name}'s token holds a character that no token has; copy it again")
        self._url, self._headers = url, {header: token, "Content-Type": "application/json"}

    async def _exchange(self, method: str, path: str, body: bytes) -> Reply:
        try:
            client = httpx2.AsyncClient(follow_redirects=False, timeout=None)
        except OSError as error:
            raise MozyoError(
                f"cannot read the certificates ({error.strerror}); check SSL_CERT_FILE"
            ) from None
        except (ImportError, ValueError, httpx2.InvalidURL):
            raise MozyoError(
                "make ALL_PROXY, HTTPS_PROXY and HTTP_PROXY http(s) addresses, or unset them"
            ) from None
        try:
            async with client:
                got = await client.request(method, f"{self._url}/{path}", headers=self._headers, content=body)
        except (httpx2.ConnectError, httpx2.InvalidURL) as error:
            cause = "its certificate" if "CERTIFICATE" in str(error) else "its address and the network"
            raise MozyoError(f"cannot connect to {self.name}; check {cause}") from None
        except httpx2.HTTPError as error:
            raise Unanswered(f"the connection to {self.name} broke ({type(error).__name__})") from None
        return Reply(got.status_code, got.content, got.headers)
