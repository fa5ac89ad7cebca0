"""Replies of a bounded size, which say how to get the rest."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from mozyo_bridge.core.text import one_line
from mozyo_bridge.relay.words import say

T = TypeVar("T")

BUDGET = 18_000


def clip(text: str, length: int) -> str:
    """The start of the text, on one line."""
    return one_line(text[:length]) + "…" * (len(text) > length)


def window(items: Sequence[T], offset: int, limit: int) -> Sequence[T]:
    start = max(offset, 0)
    return items[start : start + min(max(limit, 1), 100)]


def page(
    items: Sequence[T],
    line: Callable[[T], str],
    *,
    offset: int = 0,
    limit: int = 100,
    budget: int = BUDGET,
    call: str = "",
) -> list[str]:
    """The lines that fit, at least one. `call` is what must be passed with the next offset."""
    offset = max(offset, 0)
    lines: list[str] = []
    for item in window(items, offset, limit):
        text = line(item)
        text = text if len(text) <= budget else text[:budget] + "…"
        if lines and sum(map(len, lines)) + len(text) > budget:
            break
        lines.append(text)
    if (rest := len(items) - offset - len(lines)) > 0:
        lines.append(say("page_more", count=rest, arguments=f"{call}offset={offset + len(lines)}"))
    return lines or [say("page_empty")]
