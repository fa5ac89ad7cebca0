"""Turning what a pane shows into a fixture in `tests/screens/`."""

import json
import re
from pathlib import Path

SCREENS = Path(__file__).resolve().parents[1] / "screens"
FIELDS = {
    "command": ("pane_current_command", str),
    "title": ("pane_title", str),
    "host": ("host", str),  # the title of a pane whose program has not set one
    "width": ("pane_width", int),
    "height": ("pane_height", int),
    "cursor_x": ("cursor_x", int),
    "cursor_y": ("cursor_y", int),
    "cursor_visible": ("cursor_flag", lambda flag: flag == "1"),
}


def frame(world, pane):
    """The pane at one instant, with nothing in it that belongs to this machine."""
    template = "\n".join(f"#{{{variable}}}" for variable, _ in FIELDS.values())
    output = world.tmux("display", "-p", "-t", pane.id, template, ";", "capture-pane", "-ep", "-t", pane.id)
    *values, screen = _without_paths(output, world.root).split("\n", len(FIELDS))
    seen = {name: convert(value) for (name, (_, convert)), value in zip(FIELDS.items(), values, strict=True)}
    if seen["title"] == seen["host"]:
        seen["title"] = "laptop"
    return seen | {"host": "laptop", "screen": screen + "\n"}


def save(agent, name, state, text, seen):
    path = SCREENS / agent / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    fixture = {"state": state, "text": text} | seen
    path.write_text(json.dumps(fixture, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def _without_paths(text, root):
    """Replace the world's folder, even where the agent cut it short, and keep every column in place."""
    parent = str(root.parent)
    text = text.replace(parent, "/home/me".ljust(len(parent), "e"))
    for length in range(len(root.name), len("lab-"), -1):
        text = text.replace(f"/{root.name[:length]}", f"/{'repositories'[:length]}")
    return re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: "8" * len(port[0]), text)
