"""Reading the entry that an anchor points to."""

from msgspec import Struct

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.text import defuse, one_line
from mozyo_bridge.host import config, trackers


class Shown(Struct, frozen=True):
    anchor: Anchor
    author: str | None
    created: str | None
    private: bool
    text: str


async def show(anchor: Anchor) -> Shown:
    """The entry, fit for a terminal: anyone who can comment may have written it."""
    anchor = anchor.checked()
    found = await trackers.required(anchor.source).read(anchor)
    author, created = (one_line(value) if value else None for value in (found.author, found.created))
    return Shown(anchor, author, created, found.private, config.redact(defuse(found.text)))
