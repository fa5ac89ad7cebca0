"""`mozyo setup`: every change is worked out first, so that a mistake in one file changes none."""

import copy
import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, TypeVar

import tomlkit
from msgspec import Struct

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files, paths
from mozyo_bridge.host.paths import Home
from mozyo_bridge.setup import homes, permissions, rules, servers

T = TypeVar("T", bound=dict[str, Any])
SKILLS = paths.PACKAGE / "skills"


class Change(Struct, frozen=True):
    path: Path
    content: bytes | None
    """None removes the file."""
    edited: bool = False
    """The file is one of ours that a person has changed."""


def set_up(home: Home, scope: homes.Scope, project: Path, *, undo: bool, dry_run: bool) -> list[str]:
    """Install, or with `undo` remove, the rules, skills and permissions. Returns a line per change."""
    places = homes.places(scope, project)
    ledger_path = home.path / "setup.json"
    ledger = _read_json(ledger_path)
    ours = dict(_own_files(places, undo))
    changes = [change for path, content in ours.items() for change in _own(path, content, ledger, undo)]
    settings = permissions.revoke_in_claude if undo else permissions.allow_in_claude
    changes += _edit_json(places.claude_settings, settings)
    # A project's files are shared with other machines, so they name the program without its path.
    program = None if undo else "mozyo" if scope == "project" else permissions.program_paths("mozyo")[0]
    changes += _edit_json(places.claude_servers, partial(servers.register_in_claude, program))
    changes += _edit_toml(places.codex_config, partial(servers.register_in_codex, program))
    for change in changes if scope == "project" else []:
        root = project if change.path.is_relative_to(project) else homes.claude_project(project)
        paths.inside(root, str(change.path))

    # The rules serve every project, so only a global undo removes them.
    lines = (
        []
        if undo and scope == "project"
        else (rules.uninstall if undo else rules.install)(home, dry_run=dry_run)
    )
    for change in changes:
        lines += _apply(change, dry_run)
    if not dry_run:
        ledger = {path: digest for path, digest in ledger.items() if Path(path) not in ours}
        ledger |= {} if undo else {str(path): _digest(content) for path, content in ours.items()}
        _apply(Change(ledger_path, json.dumps(ledger, indent=2).encode() if ledger else None), dry_run)
    return lines


def _own_files(places: homes.Places, undo: bool) -> Iterator[tuple[Path, bytes]]:
    yield places.codex_rules, permissions.codex_rules().encode()
    for path in sorted(SKILLS.glob("*/**/*.*")):
        name = path.relative_to(SKILLS)
        yield places.codex_skills / name, path.read_bytes()
        if undo or not homes.plugin_skills(name.parts[0]):
            yield places.claude_skills / name, path.read_bytes()


def _own(path: Path, content: bytes, ledger: dict[str, Any], undo: bool) -> list[Change]:
    """The change to a file that is wholly ours. The ledger tells our older versions from a person's edits."""
    now = path.read_bytes() if path.exists() else None
    wanted = None if undo else content
    edited = now is not None and _digest(now) not in (_digest(content), ledger.get(str(path)))
    return [] if now == wanted else [Change(path, wanted, edited)]


def _edit_json(path: Path, edit: Callable[[dict[str, Any]], None]) -> list[Change]:
    """The change to a file of the user's, whose other keys, order and indent are kept."""
    before = _read_json(path)
    after = _edited(copy.deepcopy(before), edit, path)
    if after == before:
        return []
    indent = re.search(r"\n([ \t]+)\S", files.read_text(path)) if before else None
    text = json.dumps(after, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return [Change(path, text.encode() if after else None)]


def _edit_toml(path: Path, edit: Callable[[dict[str, Any]], None]) -> list[Change]:
    """As `_edit_json`, and comments are kept too."""
    before = files.read_toml(path) if path.exists() else {}
    document = tomlkit.parse(files.read_text(path) if path.exists() else "")
    if _edited(document, edit, path).unwrap() == before:
        return []
    text = tomlkit.dumps(document).strip("\n") + "\n"
    return [Change(path, text.encode() if text.strip() else None)]


def _edited(settings: T, edit: Callable[[dict[str, Any]], None], path: Path) -> T:
    try:
        edit(settings)
    except (AttributeError, TypeError):
        raise MozyoError(f"{path} has a setting of the wrong type; correct it and run this again") from None
    return settings


def _read_json(path: Path) -> dict[str, Any]:
    try:
        data = json.loads((files.read_text(path).strip() if path.exists() else "") or "{}")
    except json.JSONDecodeError as error:
        raise MozyoError(f"{path} is not valid JSON ({error}); correct it and run this again") from None
    return files.shaped(data, dict[str, Any], path)


def _apply(change: Change, dry_run: bool) -> list[str]:
    path, removing = change.path, change.content is None
    if dry_run:
        return [f"would {'back up and ' * change.edited}{'remove' if removing else 'write'}: {path}"]
    lines = [f"backed up your edit: {files.back_up(path)}"] if change.edited else []
    if change.content is not None:
        files.write_atomic(path, change.content)
        return [*lines, f"wrote: {path}"]
    path.unlink(missing_ok=True)
    with suppress(OSError):  # Stops at the first folder that holds anything else.
        for folder in takewhile(lambda folder: {"skills", "rules"} & set(folder.parts[-3:]), path.parents):
            folder.rmdir()
    return [*lines, f"removed: {path}"]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
