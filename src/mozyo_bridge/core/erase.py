"""Which keys take our text back out of a composer, and leave a person's.

Alone, our text goes with `C-u`. Next to a person's, a piece goes by moving the caret to its first
character, looking again, and pressing Delete once per character: a key that the person types in
that moment lands before the caret, where Delete cannot reach it. Several pieces in a row go with
`C-u` from the last one's end, as counting through them could take a minute. Each removal is one write, so
an interruption never leaves half a piece. No key is used that moves a menu's selection, as End, Home, Up
and Down do: a dialog may open just ahead of it.
"""

from itertools import accumulate

from mozyo_bridge.core.attempt import DISTINCT, Attempt
from mozyo_bridge.core.screen import Composer
from mozyo_bridge.core.text import skeleton

LEFT, RIGHT, DELETE = "\x1b[D", "\x1b[C", "\x1b[3~"
_SPARE = 8


def next_keys(composer: Composer, attempt: Attempt, width: int, kill: str, *, begun: bool) -> str | None:
    """The next keys to press, or None when nothing of this attempt shows.

    Until erasing has `begun`, later pieces without the first are taken for a person's own copy of the text.
    """
    text, caret = _with_caret(composer)
    places = [at for at, char in enumerate(text) for _ in skeleton(char)]
    shown = skeleton(text)
    found = _last_piece(shown, attempt, composer.scrolled)
    if found is None:
        return _reveal(text, caret, shown, places, attempt) if composer.scrolled else None
    if not (begun or composer.scrolled or skeleton(attempt.pieces[0]) in shown):
        return None
    index, first, stop = found
    piece, earlier = attempt.pieces[index], "".join(attempt.pieces[:index])
    # Once a second piece is written, the first is known to have begun an empty composer.
    leads = skeleton(earlier).endswith(shown[:first]) and (first > 0 if index else not composer.scrolled)
    start, end = places[first], places[stop - 1] + 1

    if leads and caret >= end and not text[end:].strip() and (index or not text[:start].strip()):
        return kill * _kills(earlier + piece + text[end:], width)
    if leads and index and stop - first == len(skeleton(piece)):
        target, removal = end - 1, DELETE + kill * _kills(earlier + piece, width)
    else:
        target, removal = start, DELETE * _length(piece)
    if caret == target:
        return removal + RIGHT * (_length(text[end:]) + _SPARE if text[end:].strip() else 0)
    if caret < target:
        return RIGHT * max(_distance(text[caret:target]), 1)
    if caret >= end and target == start:
        # The caret stops at the composer's start, so spare presses make up for keys that are not drawn yet.
        spare = _SPARE if start == 0 and not composer.scrolled else 0
        return LEFT * (_length(piece) + _distance(text[end:caret]) + spare)
    return LEFT * max(_distance(text[target:caret]), 1)


def after_newline(composer: Composer, attempt: Attempt, width: int, kill: str) -> str | None:
    """After a submit key that became a newline, the keys for both, if no one has touched the text.

    Its hidden rows were seen to be ours before that key. Counting through it would leave the newline.
    """
    text, caret = _with_caret(composer)
    shown, ours = skeleton(text), "".join(attempt.pieces)
    untouched = text[caret - 2 :] == "]\n" and attempt.token in shown and skeleton(ours).endswith(shown)
    return kill * _kills(f"{ours}\n", width) if untouched else None


def situation(composer: Composer, keys: str) -> str:
    """What must change before `keys` may follow the last ones. For a removal, new wrapping is no change."""
    return repr(composer) if keys.startswith((LEFT, RIGHT)) else skeleton(composer.text)


def _reveal(text: str, caret: int, shown: str, places: list[int], attempt: Attempt) -> str | None:
    """When only the end of a piece shows, the keys that scroll back to its start."""
    for piece in reversed(attempt.pieces):
        bones = skeleton(piece)
        stop = shown.rfind(bones[-DISTINCT:]) + DISTINCT
        if stop >= DISTINCT and bones.endswith(shown[:stop]) and caret > places[stop - 1]:
            return LEFT * (_length(piece) + _distance(text[places[stop - 1] + 1 : caret]))
    return None


def _last_piece(shown: str, attempt: Attempt, scrolled: bool) -> tuple[int, int, int] | None:
    """The index of the piece that ends furthest right in `shown`, and where it starts and stops."""
    bones = [skeleton(piece) for piece in attempt.pieces]
    whole = "".join(bones)
    found = []
    for index, (piece, end) in enumerate(zip(bones, accumulate(map(len, bones)), strict=True)):
        first = shown.rfind(piece)
        if first < 0 and scrolled:
            # The view may follow the caret and cut off the end of the piece.
            first = shown.rfind(piece[:DISTINCT])
            first = first if piece.startswith(shown[first:]) else -1
        if first >= 0:
            in_context = whole[: end - len(piece)].endswith(shown[:first])
            found.append((min(first + len(piece), len(shown)), in_context, index, first))
    if not found:
        return None
    stop, _, index, first = max(found)
    return index, first, stop


def _with_caret(composer: Composer) -> tuple[str, int]:
    import wcwidth  # Its Unicode tables take longer to load than a send takes.

    rows = list(composer.rows)
    cells, before = 0, ""
    for grapheme in wcwidth.iter_graphemes(rows[composer.caret_row] + " " * composer.caret_cell):
        if cells >= composer.caret_cell:
            break
        cells, before = cells + wcwidth.width(grapheme), before + grapheme
    rows[composer.caret_row] = rows[composer.caret_row].ljust(len(before))
    return "\n".join(rows), sum(len(row) + 1 for row in rows[: composer.caret_row]) + len(before)


def _length(text: str) -> int:
    import wcwidth

    return sum(1 for _ in wcwidth.iter_graphemes(text))


def _distance(shown: str) -> int:
    """Never more than the true number of key presses: a row's end may or may not hide a space."""
    return _length(shown.replace("\n", ""))


def _kills(text: str, width: int) -> int:
    """Enough `C-u` for everything before the caret: one clears a row, or joins two lines."""
    return sum(2 + 4 * len(line) // max(width - 4, 1) for line in text.split("\n"))
