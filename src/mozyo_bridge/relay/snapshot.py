"""The bytes of a state file together with their meaning.

Notes are nearly all of a large state, and they grow only at the end. So a snapshot is made from
the one before it: notes whose bytes are unchanged are not parsed, repaired or encoded again.
"""

import codecs
from typing import NamedTuple

import msgspec
from msgspec.json import decode, encode

from mozyo_bridge.relay.state import State, dump, repair, repair_list
from mozyo_bridge.relay.words import refusal

# A string cannot hold a raw line break, so in our own layout these match at the top level only.
_OPEN, _CLOSE = b'\n  "notes": [', b"\n  ]"


class Snapshot(NamedTuple):
    data: bytes
    state: State
    notes: memoryview | None = None
    """The notes as we write them, without the list's brackets, once that has been worked out."""

    def draft(self) -> State:
        """A copy to change. The notes themselves are shared: add, drop or replace them, never alter one."""
        copy: State = decode(encode(self.state | {"notes": []}))
        return copy | {"notes": self.state["notes"].copy()}


def parsed(data: bytes, before: Snapshot | None) -> Snapshot:
    try:
        return (before and _grown(data, before)) or Snapshot(data, repair(decode(data.decode("utf-8-sig"))))
    except UnicodeDecodeError:
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        raise refusal("state_utf16" if wide else "state_not_utf8") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise (refusal("state_not_json", detail=error) if data.strip() else refusal("state_empty")) from None


def encoded(state: State, before: Snapshot | None) -> Snapshot:
    notes = state["notes"]
    if not notes:
        return Snapshot(dump(state), state)
    kept: bytes | memoryview = b""
    if before and before.notes and notes[: len(before.state["notes"])] == before.state["notes"]:
        kept, notes = before.notes, notes[len(before.state["notes"]) :]
    added = dump({"notes": notes})[len(b"{" + _OPEN) : -len(_CLOSE + b"\n}")] if notes else b""
    comma = b"," if kept and added else b""
    head, _, tail = dump(state | {"notes": []}).partition(_OPEN + b"]")
    data = b"".join((head, _OPEN, kept, comma, added, _CLOSE, tail))
    return Snapshot(data, state, memoryview(data)[len(head + _OPEN) : len(data) - len(_CLOSE + tail)])


def _grown(data: bytes, before: Snapshot) -> Snapshot | None:
    """Another process's write, if it left our notes as they were."""
    start = data.find(_OPEN) + len(_OPEN)
    known = before.notes or encoded(before.state, None).notes
    if not known or start < len(_OPEN) or not data.startswith(known, start):
        return None
    end = start + len(known)
    mark = f"{id(before)} notes"  # stands in for them, and shows that these are the top level's notes
    try:
        raw = decode(data[:start] + encode(mark) + data[end:])
        first, *added = raw["notes"]
    except (ValueError, TypeError, KeyError):
        return None
    if first != mark or not all(isinstance(note, dict) for note in added):
        return None
    state = repair(raw | {"notes": []})
    state["notes"] = before.state["notes"] + repair_list("notes", added)
    return Snapshot(data, state, encoded(state, before._replace(notes=known)).notes)
