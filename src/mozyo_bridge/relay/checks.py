"""The doctor's checks. Each reads, and repairs nothing."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay import agents, cleanup, lock, places
from mozyo_bridge.relay.project import Project
from mozyo_bridge.relay.state import AIS, LISTS, SEVERITIES, new_state
from mozyo_bridge.relay.words import catalogue, say

_PROBE_SECONDS = 30.0


class Finding(NamedTuple):
    level: Literal["OK", "WARN", "ERR"]
    code: str
    message: str
    suggestion: str | None


def finding(level: Literal["OK", "WARN", "ERR"], code: str, **values: object) -> Finding:
    """`code` names the message in the catalogue. `AI` in it stands for the value `ai`."""
    fix = f"fix_{code}"
    message = say(f"check_{code}", **values)[:1000]
    suggestion = say(fix) if fix in catalogue() else None
    return Finding(level, code.replace("AI", str(values.get("ai"))), message, suggestion)


def encoding(project: Project) -> Iterator[Finding]:
    if not project.exists:
        return
    try:
        places.read_object(project.state_path)
    except (MozyoError, OSError) as error:
        yield finding("ERR", "encoding_parse", cause=error)
    else:
        marked = project.state_path.read_bytes().startswith(codecs.BOM_UTF8)
        yield finding("WARN", "bom_detected") if marked else finding("OK", "encoding_ok")


def schema(project: Project) -> Iterator[Finding]:
    if (raw := _raw(project)) is None:
        return
    yield finding("OK" if raw.get("version") == "1.0" else "WARN", "schema_version", found=raw.get("version"))
    model = new_state("")
    missing = [key for key in model if key not in raw]
    types = {key: type(value) for key, value in model.items()} | {"current_task": dict | None}
    wrong = [key for key in model if key in raw and not isinstance(raw[key], types[key])]
    if missing:
        yield finding("WARN", "schema_missing_keys", keys=", ".join(missing))
    if wrong:
        yield finding("WARN", "schema_bad_types", keys=", ".join(wrong))
    if not missing and not wrong:
        yield finding("OK", "schema_keys")


def state(project: Project) -> Iterator[Finding]:
    try:
        loaded = project.read()
    except MozyoError as error:
        if project.exists:
            yield finding("ERR", "state_load_fail", cause=error)
        else:
            yield finding("WARN", "state_missing", cause=error)
    else:
        yield finding("OK", "state_load", count=sum(len(loaded[key]) for key in LISTS))


def issues(project: Project) -> Iterator[Finding]:
    raw = _raw(project) or {}
    seen: Counter[str] = Counter()
    for key in ("known_issues", "resolved_issues"):
        if not isinstance(records := raw.get(key), list):
            continue
        faults: dict[str, list[str]] = {}
        for place, issue in enumerate(records, 1):
            for fault in _faults(issue, seen):
                faults.setdefault(fault, []).append(str(place))
        for fault, where in faults.items():
            message = say("check_issues_bad", name=key, places=", ".join(where[:20]), fault=fault)
            yield Finding("WARN", f"issues_{fault}", message, say("fix_issues_bad"))
        if not faults:
            yield finding("OK", f"issues_{key}", count=len(records))


def locking(project: Project) -> Iterator[Finding]:
    try:
        holder = lock.owner(project.root)
    except OSError as error:
        yield finding("WARN", "lock_parse_fail", cause=error)
        return
    if holder is None:
        yield finding("OK", "lock_clean")
    elif holder.pid is None:
        yield finding("WARN", "lock_bad_content")
    else:
        yield finding("WARN", "lock_stale" if holder.gone else "lock_alive", pid=holder.pid)


def cli(project: Project) -> Iterator[Finding]:
    for ai in AIS:
        try:
            program, skipped = agents.installed(project, ai), agents.notice(project, ai)
        except MozyoError as error:
            program, skipped = None, str(error)
        if program:
            yield finding("OK", "cli_AI", ai=ai, program=program)._replace(suggestion=skipped or None)
        else:
            missing = finding("WARN", "cli_AI_missing", ai=ai)
            yield missing._replace(suggestion=skipped or missing.suggestion)


async def ai_call(project: Project, ai: str) -> Finding:
    try:
        if not agents.installed(project, ai):
            return finding("WARN", "ai_call_AI_skip", ai=ai)
        await agents.ask(project, ai, say("check_probe"), _PROBE_SECONDS)
    except MozyoError as error:
        return finding("WARN", "ai_call_AI_err", ai=ai, cause=error)
    except OSError as error:
        return finding("ERR", "ai_call_AI_exc", ai=ai, cause=error)
    return finding("OK", "ai_call_AI", ai=ai)


def recovery(project: Project) -> Iterator[Finding]:
    if (project.root / places.ARCHIVE).exists():
        try:
            yield finding("OK", "recovery_archive", count=len(cleanup.read_archive(project)["notes"]))
        except (MozyoError, OSError) as error:
            yield finding("WARN", "recovery_archive_damaged", cause=error)
    if exports := sorted(project.root.glob("AI_STATE_backup_*.json")):
        yield finding("OK", "recovery_export", count=len(exports), path=exports[-1])


def _raw(project: Project) -> dict[str, Any] | None:
    """The file before repair. If it cannot be parsed, `encoding` and `state` say why."""
    try:
        return places.read_object(project.state_path)
    except (MozyoError, OSError):
        return None


def _faults(issue: object, seen: Counter[str]) -> list[str]:
    if not isinstance(issue, dict):
        return ["non_dict"]
    seen[name := str(issue.get("id"))] += 1
    sound = {
        "bad_severity": str(issue.get("severity", "P2")) in SEVERITIES,
        "duplicate_id": seen[name] == 1,
        "bad_text": isinstance(issue.get("text"), str),
        "bad_tags": _are_texts(issue.get("tags", [])),
        "bad_related_files": _are_texts(issue.get("related_files", [])),
        "bad_id": re.fullmatch(r"issue-\d+", name),
        "bad_category": isinstance(issue.get("category", ""), str),
    }
    return [fault for fault, holds in sound.items() if not holds]


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)
