"""Codex's start-up, frame by frame. It draws a composer before Tab submits, so each frame is tried."""

import itertools
import re
import time

from lab import camera

SPINNER = re.compile("[⠀-⣿]")
VARIANTS = [(), ("-c", "tui.status_line=[]")]
TRIES = 4
LAST_CHANGE = 1.5  # seconds after which no further frame is expected


def start_up(take):
    """A frame counts as ready only if paste and Tab, sent the moment it showed, were always submitted."""
    frames, ready = {}, {}
    for args in VARIANTS * TRIES:
        for position in itertools.count():
            pane = take.start(*args, wait=False)
            key, frame = next(itertools.islice(_frames(take.world, pane), position, None), (None, None))
            if frame:
                frames.setdefault(key, frame)
                ready[key] = _submits(take, pane) and ready.get(key, True)
            take.world.tmux("kill-pane", "-t", pane.id)
            if not frame:
                break
    for number, (key, frame) in enumerate(frames.items()):
        state = "starting" if not ready[key] else "busy" if SPINNER.match(frame["title"]) else "idle"
        take.save(f"starting_{number}", state, "" if "›" in frame["screen"] else None, frame)


def _frames(world, pane):
    """Each new frame as it appears, with a key that ignores the spinner's phase."""
    seen, changed = set(), time.monotonic()
    while time.monotonic() - changed < LAST_CHANGE:
        frame = camera.frame(world, pane)
        key = SPINNER.sub("*", repr(frame))
        half_drawn = "›" in frame["screen"] and not frame["cursor_visible"]
        if key not in seen and not half_drawn and frame["command"] not in ("tmux", "env"):
            seen.add(key)
            changed = time.monotonic()
            yield key, frame


def _submits(take, pane):
    text = f"probe of {pane.id}."
    pane.type(f"\x1b[200~{text}\x1b[201~\t")
    try:
        return bool(take.model.wait_prompt(text, timeout=3))
    except TimeoutError:
        return False
