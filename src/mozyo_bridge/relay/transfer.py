"""Export and import: a state in one file, with a checksum."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import files, paths
from mozyo_bridge.relay import agents, cleanup, merge, places, sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.project import STATE_FILE, Project
from mozyo_bridge.relay.state import LISTS, State, choice, dump, now, repair
from mozyo_bridge.relay.words import refusal, say


def export_state(
    caller: Caller, output_path: str = "", include_sessions: bool = False, redact_cli_config: bool = True
) -> str:
    """Back up the state to a new file (absolute path; default: in the project)."""
    project = caller.project
    state = project.read()
    export: dict[str, Any] = {
        "export_version": "1.0",
        "exported_at": now(),
        "source_project": str(project.root),
        "state": state,
    }
    if include_sessions:
        export["sessions"] = sessions.collect(project)
    if not redact_cli_config and (config := places.own(project, agents.CONFIG)).exists():
        try:
            export["cli_config"] = places.read_object(config)
        except (MozyoError, OSError):
            export["cli_config"] = None
    digest = checksum(export)
    data = dump(export | {"checksum": digest})
    if output_path.strip():
        path = _write_new(project, places.whole_path(output_path), data)
    else:
        path = places.write_stamped(project, "AI_STATE_backup", data)
    return say("export_done", path=path, checksum=digest[:16], counts=_counts(state))


def import_state(caller: Caller, input_path: str, mode: str = "validate", backup: bool = True) -> str:
    """Read an export (absolute path). mode: validate|merge|replace; replace also restores a damaged state."""
    mode = choice("mode", mode, ("validate", "merge", "replace"))
    project, path = caller.project, places.whole_path(input_path)
    export = _read_export(path)
    state = export["state"]
    if mode == "validate":
        when, source = (
            one_line(str(export.get(key, "?")))[:300] for key in ("exported_at", "source_project")
        )
        verdict = (
            say("import_valid", when=when, source=source) if "checksum" in export else say("import_bare")
        )
        return f"{verdict}\n{_counts(state)}"
    logs = files.shaped(export.get("sessions") or {}, dict[str, str], path)
    lines = _merge(project, state) if mode == "merge" else _replace(project, state, backup)
    if logs:
        lines.append(say("import_logs", count=sessions.restore(project, logs), total=len(logs)))
    return "\n".join(lines)


def checksum(export: dict[str, Any]) -> str:
    body = {key: value for key, value in export.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(body, sort_keys=True, ensure_ascii=False).encode()).hexdigest()


def _write_new(project: Project, path: Path, data: bytes) -> Path:
    if path.is_relative_to(project.root):
        paths.inside(project.root, str(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        files.create(path, data, like=project.state_path)
    except FileExistsError as error:
        raise refusal("export_exists", path=error.filename) from None
    return path


def _read_export(path: Path) -> dict[str, Any]:
    export = places.read_object(path)
    if "state" not in export and "checksum" not in export and {"project_name", "notes"} <= export.keys():
        export = {"state": export}  # a before-import backup, or any other copy of AI_STATE.json
    elif "checksum" not in export:
        raise refusal("import_not_export", path=path)
    elif export["checksum"] != checksum(export):
        raise refusal("import_bad_checksum", path=path)
    try:
        return export | {"state": repair(export.get("state"))}
    except MozyoError as error:
        raise refusal("import_bad_state", path=path, cause=error) from None


def _merge(project: Project, theirs: State) -> list[str]:
    with project.edit() as state:
        before = _sizes(state)
        with suppress(MozyoError):  # With a damaged archive, having a note twice is the lesser harm.
            merge.drop_archived(theirs, cleanup.read_archive(project))
        merge.merge(state, theirs)
        added = {kind: size - before[kind] for kind, size in _sizes(state).items()}
    return [say("import_merged", counts=say("transfer_counts", **added))]


def _replace(project: Project, state: State, backup: bool) -> list[str]:
    with project.locked():
        places.own(project, STATE_FILE)
        saved = _back_up(project) if backup else None
        saved = project.replace(state) or saved
    return [
        say("import_replaced", counts=_counts(state)),
        *([say("import_saved", path=saved)] if saved else []),
    ]


def _back_up(project: Project) -> Path | None:
    try:
        state = project.read()
    except MozyoError:
        return None  # `replace` keeps a damaged file itself
    return places.write_stamped(project, "AI_STATE_before_import", dump(state))


def _sizes(state: State) -> dict[str, int]:
    size = {key: len(state[key]) for key in LISTS}
    return {
        "notes": size["notes"],
        "decisions": size["key_decisions"],
        "issues": size["known_issues"] + size["resolved_issues"],
        "tasks": size["completed_tasks"] + bool(state["current_task"]),
        "pending": size["pending_tasks"] + size["completed_pending_tasks"],
    }


def _counts(state: State) -> str:
    return say("transfer_counts", **_sizes(state))


TOOLS = (export_state, import_state)
