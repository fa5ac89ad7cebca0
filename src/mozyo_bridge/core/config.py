"""The user's settings: what config.toml may hold, and how the environment overrides it."""

import re
from collections.abc import Mapping

from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError

GITHUB_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_TOKENS = ("REDMINE_API_KEY", "ASANA_TOKEN", *GITHUB_TOKENS, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    def __repr__(self) -> str:
        return f"{type(self).__name__}(...)"  # Tables hold tokens.


class Redmine(Table, frozen=True):
    url: str = ""
    api_key: str = ""

    def under(self, env: Mapping[str, str]) -> "Redmine":
        """The environment wins, but cannot send the file's key to another address than the file's."""
        url, key = _address(env.get("REDMINE_URL", "")), env.get("REDMINE_API_KEY", "").strip()
        if url and not key and self.api_key and url != _address(self.url):
            raise MozyoError(
                "REDMINE_URL is not the url in config.toml, so the api_key there is not sent to it; "
                "set REDMINE_API_KEY too, or make the two addresses the same"
            )
        return Redmine(url or _address(self.url), key or self.api_key.strip())


class Asana(Table, frozen=True):
    url: str = "https://app.asana.com/api/1.0"
    token: str = ""

    def under(self, env: Mapping[str, str]) -> "Asana":
        return Asana(_address(self.url), env.get("ASANA_TOKEN", "").strip() or self.token.strip())


class GitHub(Table, frozen=True):
    host: str = ""


class Alerts(Table, frozen=True):
    command: tuple[str, ...] = ()
    """Run for each of a team's alerts, with the text as one more argument."""


class Config(Table, frozen=True):
    redmine: Redmine = Redmine()
    asana: Asana = Asana()
    github: GitHub | None = None
    alerts: Alerts = Alerts()

    def redact(self, text: str, env: Mapping[str, str]) -> str:
        """The text without any token of the file's or the environment's, even one that a screen wrapped."""
        tokens = {self.redmine.api_key, self.asana.token, *(env.get(name, "") for name in _TOKENS)}
        for token in sorted(map(str.strip, tokens), key=len, reverse=True):
            if len(token) >= 8:  # A shorter one is a placeholder, and would match ordinary words.
                text = re.sub(r"[\s│]*".join(map(re.escape, token)), "[redacted]", text)
        return text


def _address(url: str) -> str:
    return url.strip().rstrip("/")
