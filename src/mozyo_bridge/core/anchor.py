"""Anchors: the ticket entries that notifications point to."""

import re
import unicodedata
from typing import Literal

from msgspec import Struct, structs

from mozyo_bridge.core.errors import MozyoError

Source = Literal["redmine", "asana", "github"]
Kind = Literal[
    "implementation_request",
    "design_consultation",
    "design_consultation_result",
    "review_request",
    "review_result",
    "implementation_done",
    "reply",
    "custom",
]

# Values go into the marker unescaped, so none may hold a space or a bracket.
_NUMBER = r"[0-9]{1,20}", "a number"
_WORD = r"[A-Za-z0-9_-]{1,64}", "letters, digits, `-` or `_`"
_URL = r"https?://[^\s\[\]\x00-\x1f\x7f-\x9f]{1,500}", "an http(s) address"
_FORMS = {"issue": _NUMBER, "journal": _NUMBER, "task_id": _WORD, "comment_id": _WORD, "anchor_url": _URL}
_SHAPES: dict[Source, list[tuple[str, str]]] = {
    "redmine": [("issue", "journal")],
    "asana": [("task_id", "comment_id"), ("task_id", "anchor_url")],
    "github": [("issue", "comment_id")],
}
_MARKER_KEYS = {"task_id": "task", "comment_id": "comment", "anchor_url": "anchor"}


class Anchor(Struct, frozen=True, omit_defaults=True):
    source: Source
    issue: str | None = None
    journal: str | None = None
    task_id: str | None = None
    comment_id: str | None = None
    anchor_url: str | None = None

    def given(self) -> dict[str, str]:
        return {name: value for name in _FORMS if (value := getattr(self, name)) is not None}

    def checked(self, *, unwritten: bool = False) -> "Anchor":
        """The anchor with its values tidied (`#９０２０ ` is 9020), if they are the ones its source needs.

        While its entry is `unwritten`, an anchor names only the ticket.
        """
        if unwritten:
            ticket = _SHAPES[self.source][0][0]
            if list(self.given()) != [ticket]:
                raise MozyoError(f"a note is a new entry, so give {_flag(ticket)} and no other anchor flag")
        elif tuple(self.given()) not in _SHAPES[self.source]:
            ways = ", or ".join(" and ".join(map(_flag, shape)) for shape in _SHAPES[self.source])
            raise MozyoError(f"--source {self.source} takes {ways}, and no other anchor flag")
        return Anchor(self.source, **{name: tidy(name, value) for name, value in self.given().items()})

    def at(self, entry: str) -> "Anchor":
        """The anchor of an entry in this ticket."""
        name = _SHAPES[self.source][0][1]
        return structs.replace(self, **{name: tidy(name, entry)})

    @property
    def flags(self) -> str:
        return " ".join(f"{_flag(name)} {value}" for name, value in self.given().items())

    @property
    def pointer(self) -> str:
        if self.source == "redmine":
            return f"Redmine #{self.issue} journal #{self.journal}"
        if self.source == "github":
            return f"GitHub #{self.issue} comment {self.comment_id}"
        entry = f"comment {self.comment_id}" if self.comment_id else f"anchor {self.anchor_url}"
        return f"Asana task {self.task_id} (https://app.asana.com/0/0/{self.task_id}) {entry}"

    def marker(self, kind: str, receiver: str) -> str:
        place = ":".join(f"{_MARKER_KEYS.get(name, name)}={value}" for name, value in self.given().items())
        return f"[mozyo:handoff:source={self.source}:{place}:kind={kind}:to={receiver}]"


def source_of(names: set[str]) -> Source:
    """The one source whose anchors are made of these fields."""
    for source, shapes in _SHAPES.items():
        if names in map(set, shapes):
            return source
    ways = (" and ".join(map(_flag, shape)) for shapes in _SHAPES.values() for shape in shapes)
    raise MozyoError(f"name the entry with {', or '.join(ways)}")


def tidy(name: str, value: str) -> str:
    pattern, form = _FORMS[name]
    value = unicodedata.normalize("NFKC", value).strip().removeprefix("#")
    if not re.fullmatch(pattern, value):
        raise MozyoError(f"{_flag(name)} must be {form}, not {value[:80]!r}")
    return value


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
