"""One attempt to put a message in a composer: the text, cut into pieces, and a fresh token.

A composer scrolls, and hides its first rows when it does. So text goes in as pieces that each fit
on screen with some of the one before, and each is seen to land before the next is written. No
key of a person's can then hide in the part that has scrolled away.
"""

import re

from msgspec import Struct

from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.core.text import skeleton

DISTINCT = 12
"""A piece has at least this many visible characters, so that it is not mistaken for a draft."""
_PIECE_CELLS = 700
_INLINE_CHARS, _INLINE_LINES = 32_000, 1_000
# Agents fold a long or many-lined paste into a placeholder, and Claude Code then tells its model
# that the words may not be the user's. Pastes of this size stay inline. None is a lone last
# character, which a dialog could take for a key.
_PASTE = re.compile(r"(?:[^\n]{0,398}\n|[^\n]{1,399})(?:[^\n]\Z)?")


class Attempt(Struct, frozen=True):
    token: str
    pieces: tuple[str, ...]


def begin(text: str, token: str, pane: Pane, profile: Profile) -> Attempt:
    # The closing token also keeps a final `\`, `@word` or `:smile` from capturing the submit key.
    whole = f"{text.replace(chr(9), profile.input.tab)} {token}"
    return Attempt(token, tuple(_cut(whole, len(whole) - len(token), pane)))


def fits_inline(text: str) -> bool:
    return len(text) <= _INLINE_CHARS and text.count("\n") <= _INLINE_LINES


def bracketed(text: str) -> str:
    """The bytes that paste `text`. The brackets are ours, as tmux leaves them out in copy mode."""
    return "".join(f"\x1b[200~{paste}\x1b[201~" for paste in _PASTE.findall(text))


def _cut(text: str, last_cut: int, pane: Pane) -> list[str]:
    """Cut only between two visible characters, so that both ends of a piece can be found on screen."""
    row = max(pane.width - 4, 1)
    rows = max(pane.height // 2 - 5, 3)
    room = min((rows - 1) * row * 3 // 4, _PIECE_CELLS)  # Wrapping at words wastes part of each row.
    pieces: list[str] = []
    start = cut = cells = bones = at = 0
    while at < len(text):
        char = text[at]
        if bones >= DISTINCT and at <= last_cut and skeleton(char) and skeleton(text[at - 1]):
            cut = at
        cells += row if char == "\n" else 1 if char.isascii() else 2
        bones += len(skeleton(char))
        at += 1
        if cells > room and cut > start:
            pieces.append(text[start:cut])
            start, at, cells, bones = cut, cut, 0, 0
    return [*pieces, text[start:]]
