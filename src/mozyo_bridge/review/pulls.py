"""Pull requests, through `gh`."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import trio

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold, one_line
from mozyo_bridge.host import gh

_NAME = re.compile(r"#?([0-9]+)|(https?://[^/\s]+/[^/\s]+/[^/\s]+/pull/[0-9]+)(?:[/?#].*)?")
_TIMEOUT = 60


class Pull(msgspec.Struct, frozen=True, rename="camel"):
    url: str
    title: str
    body: str
    base_ref_name: str
    head_ref_oid: str

    @property
    def repository(self) -> str:
        return self.url.rpartition("/pull/")[0]


def named(target: str) -> str | None:
    """The number or URL, if the target is a pull request's."""
    found = _NAME.fullmatch(fold(target))
    return found and (found[1] or found[2])


async def view(name: str, folder: Path) -> Pull:
    fields = ",".join(Pull.__struct_encode_fields__)
    answer = await _gh(f"read pull request {name}", "pr", "view", name, "--json", fields, folder=str(folder))
    return msgspec.json.decode(answer, type=Pull)


async def diff(pull: Pull, folder: Path) -> str:
    """Empty if GitHub refuses, as it does past 20,000 lines or 300 files, or if a push came in between."""
    try:
        text = await _gh("read the diff", "pr", "diff", pull.url, "--color=never")
    except MozyoError:
        return ""
    return text if (await view(pull.url, folder)).head_ref_oid == pull.head_ref_oid else ""


async def base(pull: Pull) -> str:
    """The commit that GitHub compares with. The base branch will not do: it may have the change by now."""
    url = urlsplit(pull.url)
    path = "repos" + "/pulls/".join(url.path.rsplit("/pull/", 1))
    return (await _gh(f"read {pull.url}", "api", path, "--hostname", url.netloc, "--jq", ".base.sha")).strip()


async def comment(url: str, text: str) -> str:
    body = text.encode(errors="replace").decode()
    return (await _gh(f"comment on {url}", "pr", "comment", url, "--body-file", "-", stdin=body)).strip()


async def _gh(aim: str, *args: str, stdin: str = "", folder: str | None = None) -> str:
    with trio.move_on_after(_TIMEOUT):
        done = await gh.run(*args, stdin=stdin, folder=folder)
        if done.code:
            why = one_line(done.err.strip())[:300]
            raise MozyoError(f"cannot {aim} ({why}); check the target and `gh auth status`")
        return done.out
    raise MozyoError(f"cannot {aim}: GitHub did not answer in {_TIMEOUT} s; check it in a browser")
