"""Trimming a project: old session logs, and old notes and tasks into the archive."""

from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files
from mozyo_bridge.relay import places, sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.lock import despite_readers
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.state import AIS, State, dump, now
from mozyo_bridge.relay.words import refusal, say

_LISTED = 50


def cleanup_sessions(caller: Caller, keep_per_ai: int = 5) -> str:
    """Delete all but each AI's newest session logs."""
    _check_kept(keep_per_ai=keep_per_ai)
    project = caller.project
    old = [name for ai in AIS for name in sessions.names(project, ai)[:-keep_per_ai]]
    for name in old:
        (project.root / places.LOGS / name).unlink(missing_ok=True)
    listed = [f"- {name}" for name in old[:_LISTED]] + ["- …"] * (len(old) > _LISTED)
    return "\n".join([say("cleanup_logs", count=len(old), kept=keep_per_ai), *listed])


def cleanup_history(
    caller: Caller,
    keep_notes: int = 100,
    keep_completed_tasks: int = 50,
    archive: bool = True,
    dry_run: bool = False,
) -> str:
    """Move the oldest notes and completed tasks to the archive (archive=false deletes them)."""
    _check_kept(keep_notes=keep_notes, keep_completed_tasks=keep_completed_tasks)
    project, keep = caller.project, {"notes": keep_notes, "completed_tasks": keep_completed_tasks}
    if dry_run:
        return _trim(project.read().copy(), keep, "cleanup_dry_run")
    with project.edit() as state:
        old = {key: state[key][:-count] for key, count in keep.items()}
        if not any(old.values()):
            return _trim(state, keep, "cleanup_nothing")
        if archive:  # First, so that a crash in between leaves a record twice rather than nowhere.
            _add_to_archive(project, old)
        return _trim(state, keep, "cleanup_archived" if archive else "cleanup_deleted")


def read_archive(project: Project) -> dict[str, Any]:
    path = places.own(project, places.ARCHIVE)
    try:
        archive = places.read_object(path) if path.exists() else {}
        for key in ("notes", "completed_tasks"):
            if not isinstance(archive.setdefault(key, []), list):
                raise refusal("state_not_list", name=key)
    except MozyoError as error:
        raise refusal("cleanup_bad_archive", path=path, cause=error) from None
    return archive


def _add_to_archive(project: Project, old: dict[str, list[Any]]) -> None:
    archive, path = read_archive(project), places.own(project, places.ARCHIVE)
    for key, records in old.items():
        archive[key] += records
    data = dump(archive | {"last_archived": now()})
    if not path.exists():  # It starts as private as the state whose notes it takes.
        files.create(path, dump({}), like=project.state_path)
    despite_readers(lambda: files.write_atomic(path, data))


def _trim(state: State, keep: dict[str, int], outcome_key: str) -> str:
    counts = {}
    for key, count in keep.items():
        before, state[key] = len(state[key]), state[key][-count:]
        counts[key] = f"{before} → {len(state[key])}"
    return f"{say(outcome_key)}\n{say('cleanup_counts', **counts)}"


def _check_kept(**counts: int) -> None:
    for name, count in counts.items():
        if count < 1:
            raise refusal("cleanup_keep_one", name=name)


TOOLS = (cleanup_sessions, cleanup_history)
