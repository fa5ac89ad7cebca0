"""What a captured screen means.

The reader starts at the cursor, because prompt glyphs also mark menus and past messages. It walks
up to the prompt and down to the border; the rows between are the composer. Dim text there is the
agent's own (a placeholder, a suggestion), never a person's. The profile's rules then name the state.
What cannot be placed is `unknown`, and nothing is written to an unknown screen.
"""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from msgspec import Struct, structs

from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Layout, Profile, State

INDENT = 2
_NEARBY_ROWS = 8
_LIMIT_WINDOW = timedelta(hours=5, minutes=5)
_ESCAPE = re.compile(r"\x1b\[([\d;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")
_COLOUR = re.compile(r"\x1b\[[39][0-8]")
_RESET_TIME = re.compile(r"(?:([A-Z][a-z]{2}) (\d\d?)\D\D*(?:\d{4} )?)?(\d\d?)(?::(\d\d))? ?([AaPp][Mm])\b")


class Composer(Struct, frozen=True):
    """The visible rows of a text field, without its prompt, and the caret's place among them."""

    rows: tuple[str, ...]
    caret_row: int
    caret_cell: int
    scrolled: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.rows)

    @property
    def empty(self) -> bool:
        return self.rows == ("",) and self.caret_cell == 0


class Look(Struct, frozen=True):
    """One observation of a pane."""

    state: State
    pane: Pane | None = None
    profile: Profile | None = None
    composer: Composer | None = None
    screen: str = ""
    busy: bool = False
    """The agent is working, whether or not its composer holds a draft."""


def read(pane: Pane, capture: str, profile: Profile, now: datetime) -> Look:
    rows, solid = _rows(capture)
    layout = profile.composer
    zones = {"title": pane.title}
    shell = False
    inner = structs.replace(pane, cursor_x=pane.cursor_x - layout.margin)
    shown, typed = ([row[layout.margin :] for row in each] for each in (rows, solid))
    if span := _composer_span(inner, shown, layout):
        top, end = span
        dims = layout.dim_placeholder and bool(_COLOUR.search(capture))
        composer = _composer(inner, shown[:end], typed[:end], top, layout, dims)
        shell = layout.shell_prompt is not None and _starts(shown[top], layout.shell_prompt)
        above = [row for row in rows[:top] if row and not row.startswith(layout.border)]
        zones["above"] = "\n".join(above[-_NEARBY_ROWS:])
        zones["below"] = "\n".join(row for row in rows[end:] if row and not row.startswith(layout.border))
        bare = layout.needs_placeholder and composer.empty and not shown[top][INDENT:]
        state = State.UNKNOWN if bare else State.IDLE
    else:
        composer = None
        zones["screen"] = "\n".join(rows)
        state = State.UNKNOWN if any(rows) else State.STARTING

    for rule in profile.rules:
        found = rule.zone in zones and re.search(rule.pattern, zones[rule.zone])
        if not found or (rule.state is State.BUSY and state is not State.IDLE):
            continue
        if rule.state is not State.RATE_LIMITED or _still_limited(found[0], now):
            state = rule.state
            break

    busy = state is State.BUSY
    if shell and state is not State.DIALOG:
        state = State.SHELL_MODE
    elif composer and not composer.empty and state in (State.IDLE, State.BUSY, State.RATE_LIMITED):
        state = State.DRAFT
    elif composer is None and state is State.DIALOG:
        composer = _dialog_field(pane, solid, layout)
    if pane.height < profile.input.min_height and state in (State.IDLE, State.BUSY, State.UNKNOWN):
        state = State.TOO_SMALL
    return Look(State.INPUT_OFF if pane.input_off else state, pane, profile, composer, "\n".join(rows), busy)


def plain(capture: str) -> str:
    return _ESCAPE.sub("", capture)


def _rows(capture: str) -> tuple[list[str], list[str]]:
    """The rows as shown, and the same rows with dim text blanked."""
    parts = _ESCAPE.split(capture)
    solid, dim = [parts[0]], False
    for codes, text in zip(parts[1::2], parts[2::2], strict=True):
        dim = dim if codes is None else _dim_after(codes, dim)
        solid.append("\n".join(" " * len(row) for row in text.split("\n")) if dim else text)
    return _split("".join(parts[::2])), _split("".join(solid))


def _split(text: str) -> list[str]:
    return [row.rstrip(" ") for row in text.split("\n")]


@lru_cache(maxsize=1024)
def _dim_after(codes: str, dim: bool) -> bool:
    # The arguments of a colour (38;2;r;g;b) must not be read as attributes.
    for code in re.sub(r"\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)", "x", codes).split(";"):
        dim = code == "2" or (dim and code not in ("", "0", "22"))
    return dim


def _starts(row: str, prompt: str) -> bool:
    return row.ljust(INDENT).startswith(prompt)


def _continues(row: str) -> bool:
    return _starts(row, " " * INDENT)


def _composer_span(pane: Pane, rows: list[str], layout: Layout) -> tuple[int, int] | None:
    """The first row of the composer that holds the cursor, and the row after its last."""
    y = pane.cursor_y
    if y >= len(rows) or pane.cursor_x < INDENT or (layout.needs_cursor and not pane.cursor_visible):
        return None
    top = next((n for n in range(y, -1, -1) if not _continues(rows[n])), 0)
    if top < y and rows[top].startswith(layout.border) and _found(layout.scrolled, rows[top]):
        top += 1
    elif _continues(rows[top]) and layout.needs_border:
        pass  # Drawn inline, a composer may grow past the top of the screen.
    elif not any(prompt and _starts(rows[top], prompt) for prompt in (layout.prompt, layout.shell_prompt)):
        return None
    below = range(y + 1, len(rows))
    end = next((n for n in below if not _continues(rows[n])), None)
    if end and rows[end].startswith(layout.border) and (not top or rows[top - 1].startswith(layout.border)):
        return top, end
    return None if layout.needs_border else (top, next((n for n in below if not rows[n]), len(rows)))


def _composer(
    pane: Pane, rows: list[str], solid: list[str], top: int, layout: Layout, dims: bool
) -> Composer:
    shown = [row[INDENT:] for row in rows[top:]]
    typed = [row[INDENT:] for row in solid[top:]]
    caret = pane.cursor_y - top, pane.cursor_x - INDENT
    # A placeholder is dim, except for a first letter that is drawn as the caret.
    ghost = typed != shown and not "".join(typed)[1:].strip()
    # Under NO_COLOR, or in some agents, it is not dim, and only its wording tells it from a draft.
    if caret == (0, 0) and (ghost or (not dims and _found(layout.placeholders, shown[0]))):
        typed = [""]
    # As tall as it can be, when the agent shows no sign of more.
    filling = (top <= 2 and len(typed) > 2) or len(typed) == layout.max_rows
    scrolled = filling or any(_found(layout.scrolled, row) for row in rows[max(top - 1, 0) : top + 1])
    return Composer(tuple(typed), *caret, scrolled)


def _dialog_field(pane: Pane, solid: list[str], layout: Layout) -> Composer | None:
    """A dialog's own text field, where a paste ends up if the dialog opens just ahead of it."""
    for top in range(min(pane.cursor_y, len(solid) - 1), -1, -1):
        if prompt := _found(layout.dialog_field, solid[top]):
            rows = tuple(row[prompt.end() :] for row in solid[top : pane.cursor_y + 1])
            return Composer(rows, len(rows) - 1, max(pane.cursor_x - prompt.end(), 0))
    return None


def _found(pattern: str | None, text: str) -> re.Match[str] | None:
    return None if pattern is None else re.search(pattern, text)


def _still_limited(notice: str, now: datetime) -> bool:
    """Whether a usage limit still applies. Its notice stays on screen after the reset time."""
    found = _RESET_TIME.search(" ".join(notice.split()))
    if found is None:
        return True
    month, day, hour, minute, half = found.groups()
    try:
        clock = datetime.strptime(f"{hour}:{minute or 0} {half}", "%I:%M %p").time()
        date = datetime.strptime(f"{now.year} {month} {day}", "%Y %b %d") if month else now
    except ValueError:
        return True
    # The notice names a minute, and no year; without a date it lies within one limit window.
    left = datetime.combine(date, clock) + timedelta(minutes=1) - now
    if month:
        return left % timedelta(days=365) < timedelta(days=45)
    return left % timedelta(days=1) < _LIMIT_WINDOW
