"""Merging one state into another, so that nothing is lost and a second merge changes nothing.

Notes and decisions are the same only if all of their content is. Tasks and issues are the same if they
were created alike: id, time, author and wording. Two copies of a project give out the same ids, so a
newcomer whose id is taken gets a new one and keeps the old as `original_id`. What is finished on either
side is finished. Where two copies of a record differ, ours stands and theirs is kept in `merged_values`.
"""

import heapq
from collections import Counter
from operator import itemgetter

import msgspec

from mozyo_bridge.relay.state import Record, State, next_id, repair_list

_ORIGIN = ("started_at", "started_by", "added_at", "added_by", "title", "description", "text")


def merge(ours: State, theirs: State) -> None:
    """Change `ours`, which takes over records of `theirs`."""
    for key in ("notes", "key_decisions"):
        ours[key] = _interleave(ours[key], _lacking(ours[key], theirs[key]), "timestamp")

    running, incoming = ([state["current_task"]] if state["current_task"] else [] for state in (ours, theirs))
    pending = theirs["pending_tasks"]
    if incoming and _must_wait(incoming[0], ours, theirs):
        incoming, pending = [], [*pending, _as_pending(incoming[0])]
    running, finished = _unite("task", running, ours["completed_tasks"], incoming, theirs["completed_tasks"])
    ours["current_task"], ours["completed_tasks"] = next(iter(running), None), finished

    for kind, live, done, arriving in (
        ("pending", "pending_tasks", "completed_pending_tasks", pending),
        ("issue", "known_issues", "resolved_issues", theirs["known_issues"]),
    ):
        ours[live], ours[done] = _unite(kind, ours[live], ours[done], arriving, theirs[done])
    for key, value in theirs.items():
        ours.setdefault(key, value)


def drop_archived(theirs: State, archive: State) -> None:
    """What we have cleaned up is not lacking."""
    theirs["notes"] = _lacking(repair_list("notes", archive["notes"]), theirs["notes"])
    archived = {*map(_identity, repair_list("completed_tasks", archive["completed_tasks"]))}
    theirs["completed_tasks"] = [
        task for task in theirs["completed_tasks"] if _identity(task) not in archived
    ]
    if theirs["current_task"] and _identity(theirs["current_task"]) in archived:
        theirs["current_task"] = None


def _must_wait(task: Record, ours: State, theirs: State) -> bool:
    """Only one task can be current, so a second one joins the pending tasks, and stays there."""
    finished = {*map(_identity, ours["completed_tasks"] + theirs["completed_tasks"])}
    current = ours["current_task"] and _identity(ours["current_task"])
    if _identity(task) in finished | {current}:
        return False
    waiting = {*map(_identity, ours["pending_tasks"] + ours["completed_pending_tasks"])}
    return _identity(_as_pending(task)) in waiting or bool(current and current not in finished)


def _lacking(ours: list[Record], theirs: list[Record]) -> list[Record]:
    """Counted, because the same note can rightly be there twice."""
    held = Counter(msgspec.json.encode(record, order="sorted") for record in ours)
    lacking = []
    for record in theirs:
        held[content := msgspec.json.encode(record, order="sorted")] -= 1
        if held[content] < 0:
            lacking.append(record)
    return lacking


def _interleave(ours: list[Record], added: list[Record], time: str) -> list[Record]:
    return list(heapq.merge(ours, added, key=itemgetter(time)))


def _unite(
    kind: str, live: list[Record], done: list[Record], their_live: list[Record], their_done: list[Record]
) -> tuple[list[Record], list[Record]]:
    known = {_identity(record): record for record in live + done}
    taken = {record["id"] for record in live + done}
    free = next_id(kind, live, done, their_live, their_done)
    finished = {*map(id, done)}
    new_live, new_done = [], []
    for record, is_done in [*((r, True) for r in their_done), *((r, False) for r in their_live)]:
        if (kept := known.get(identity := _identity(record))) is None:
            kept = known[identity] = record
            if record["id"] in taken or not record["id"].startswith(kind):
                record.setdefault("original_id", record["id"])
                record["id"], free = free, next_id(kind, [{"id": free}])
            taken.add(record["id"])
            new_live.append(record)
        else:
            _absorb(kept, record)
        if is_done and id(kept) not in finished:
            finished.add(id(kept))
            new_done.append(kept)
            if kind == "issue":
                kept["status"] = "resolved"
    remaining = [record for record in live + new_live if id(record) not in finished]
    return remaining, _interleave(done, new_done, "resolved_at" if kind == "issue" else "completed_at")


def _absorb(kept: Record, other: Record) -> None:
    for field, value in other.items():
        if field == "id" or kept.setdefault(field, value) == value:
            continue
        if field == "status" and "resolved" in (kept[field], value):
            continue
        if field == "files_modified" and isinstance(kept[field], list) and isinstance(value, list):
            kept[field] += [name for name in value if name not in kept[field]]
            continue
        versions = kept.setdefault("merged_values", [])
        for version in value if field == "merged_values" else [{field: value}]:
            if version not in versions:
                versions.append(version)


def _identity(record: Record) -> tuple[str, ...]:
    return str(record.get("original_id", record["id"])), *(str(record.get(field)) for field in _ORIGIN)


def _as_pending(task: Record) -> Record:
    renamed = {"started_at": "added_at", "started_by": "added_by"}
    return {renamed.get(field, field): value for field, value in task.items()}
