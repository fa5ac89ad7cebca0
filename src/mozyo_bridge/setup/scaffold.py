"""A project's routers, AGENTS.md and CLAUDE.md, which send its agents to a preset in the rules store.

A manifest records the hashes of the routers and of the preset as they were written. Drift is any
difference between that record and what is there now.
"""

import hashlib
import json
import shlex
from pathlib import Path
from typing import Any

import msgspec

from mozyo_bridge import __version__
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files, paths
from mozyo_bridge.host.paths import Home
from mozyo_bridge.setup import rules
from mozyo_bridge.setup.rules import Preset

ROUTERS = AGENTS, CLAUDE = "AGENTS.md", "CLAUDE.md"
MANIFEST = ".mozyo-bridge/scaffold.json"
_GENERATOR = f"mozyo-bridge {__version__}"


class _Recorded(msgspec.Struct, frozen=True):
    sha256: str | None = None


class _Manifest(msgspec.Struct, frozen=True):
    """What we read back. Schema 1 has no `preset_hash`, and may lack the routers' hashes."""

    preset: Preset
    schema_version: int | None = None
    preset_version: str | None = None
    preset_hash: str | None = None
    files: dict[str, _Recorded] = {}

    def __post_init__(self) -> None:
        if self.schema_version == 2 and not all(map(self.hash_of, ROUTERS)):
            raise ValueError(f"`files` needs a sha256 for {AGENTS} and for {CLAUDE}")

    def hash_of(self, name: str) -> str:
        return self.files.get(name, _Recorded()).sha256 or ""


def write(
    preset: Preset,
    target: Path,
    home: Home,
    *,
    dry_run: bool = False,
    backup: bool = False,
    force: bool = False,
) -> list[str]:
    """Write the routers and the manifest, and return what was done, a line each."""
    if backup and force:
        raise MozyoError("give --backup or --force, not both")
    installed = rules.status_of(home, preset)
    if installed.status == "missing":
        raise MozyoError(f"the {preset} preset is not installed; run `{_install_command(home)}`")
    places = {name: paths.inside(target, name) for name in (*ROUTERS, MANIFEST)}
    existing = [name for name, path in places.items() if path.exists()]

    lines = []
    if (taken := [name for name in existing if name in ROUTERS]) and not (backup or force):
        obstacle = f"{target} already has {' and '.join(taken)}; add --backup to replace and keep a copy"
        if not dry_run:
            raise MozyoError(obstacle)
        lines.append(f"note: {obstacle}")

    contents = _contents(installed, linked=places[AGENTS].resolve() == places[CLAUDE].resolve())
    # Even --force discards only what the manifest shows to be our own text.
    ours = {MANIFEST} | {f["path"] for f in status(target, home).get("files", ()) if f["status"] == "ok"}
    for path in (places[name] for name in existing if backup or (force and name not in ours)):
        lines.append(f"would back up: {path}" if dry_run else f"backed up: {files.back_up(path)}")
    for name, path in places.items():
        if not dry_run:
            files.write_atomic(path, contents[name])
        lines.append(f"{'would write' if dry_run else 'wrote'}: {path}")
    return lines


def status(target: Path, home: Home) -> dict[str, Any]:
    """The report that `scaffold status --json` prints."""
    path = target / MANIFEST
    report = {"target": str(target), "manifest_path": str(path), "manifest": "missing", "clean": False}
    if not path.is_file():
        return report
    try:
        manifest = msgspec.json.decode(files.read_text(path), type=_Manifest)
    except (MozyoError, msgspec.DecodeError, RecursionError) as error:
        return report | {"manifest": "invalid", "error": str(error)}

    workflow = rules.folder(home, manifest.preset) / rules.WORKFLOW
    version, digest = rules.version_in(workflow.parent), _hash_now(workflow, manifest.preset_hash)
    central = _central_status(manifest, version, digest)
    routers = [_router_status(target, name, manifest.hash_of(name)) for name in ROUTERS]
    return report | {
        "manifest": "present",
        "clean": central == "ok" and all(router["status"] == "ok" for router in routers),
        "schema_version": manifest.schema_version,
        "preset": manifest.preset,
        "rule_path": str(workflow),
        "manifest_preset_version": manifest.preset_version,
        "manifest_preset_hash": manifest.preset_hash,
        "installed_preset_version": version,
        "installed_preset_hash": digest,
        "central_status": central,
        "files": routers,
    }


def remedies(status: dict[str, Any], target: Path, home: Home) -> list[str]:
    """The one shell command that brings the project up to date, or none if it is.

    A project can be clean and still have one: it agrees with a store that is itself outdated.
    """
    preset = status.get("preset") or _preset_named(target / AGENTS)
    stale = rules.status_of(home, preset).status in ("missing", "outdated")
    if status["clean"] and not stale:
        return []
    backup = ["--backup"] if any((target / name).exists() for name in ROUTERS) else []
    words = ["mozyo", "scaffold", "rules", preset, *backup, "--target", str(target), "--home", str(home.path)]
    return [f"{_install_command(home)} && {shlex.join(words)}" if stale else shlex.join(words)]


def _contents(installed: rules.PresetStatus, *, linked: bool) -> dict[str, bytes]:
    """The three files. `linked` routers are one file, by a symlink, which must not import itself."""
    preset, templates = installed.preset, rules.PACKAGED / "routers"
    facts = {
        "preset": preset,
        "preset_version": installed.installed,
        "generated_by": _GENERATOR,
        "rule_path": "${MOZYO_BRIDGE_HOME:-~/.mozyo_bridge}/" + _store_path(preset),
    }
    texts = {name: files.read_text(templates / f"{name}.in").format_map(facts) for name in ROUTERS}
    if linked:
        texts[CLAUDE] = texts[AGENTS]
    elif preset != "none":
        texts[CLAUDE] += "\n" + files.read_text(templates / "reminders.md")
    manifest = facts | {
        "schema_version": 2,
        "mode": "central",
        "preset_hash": _hash_now(Path(installed.path)),
        "files": {name: {"sha256": _sha256(text.encode())} for name, text in texts.items()},
    }
    texts[MANIFEST] = json.dumps(manifest, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
    return {name: text.encode() for name, text in texts.items()}


def _central_status(manifest: _Manifest, version: str | None, digest: str | None) -> str:
    if digest is None:
        return "missing"
    if manifest.preset_hash and manifest.preset_hash != digest:
        return "drifted-content"
    if manifest.preset_version != version:
        return "drifted-version"
    return "ok" if manifest.preset_hash else "ok-version-only"


def _router_status(target: Path, name: str, expected: str) -> dict[str, str]:
    actual = _hash_now(target / name, expected) or ""
    if not actual:
        verdict = "missing"
    elif not expected:
        verdict = "manifest-missing-hash"
    else:
        verdict = "ok" if actual == expected else "drifted"
    return {"path": name, "status": verdict, "expected_sha256": expected, "actual_sha256": actual}


def _hash_now(path: Path, recorded: str | None = None) -> str | None:
    """The file's hash, which is still the recorded one if it has only been saved differently."""
    if not path.is_file():
        return None
    data = path.read_bytes()
    return recorded if _sha256(rules.plain(data)) == recorded else _sha256(data)


def _preset_named(router: Path) -> Preset:
    """With no manifest to ask, the preset that the router points to."""
    text = router.read_bytes() if router.is_file() else b""
    return next((preset for preset in rules.PRESETS if _store_path(preset).encode() in text), "none")


def _store_path(preset: Preset) -> str:
    return f"rules/presets/{preset}/{rules.WORKFLOW}"


def _install_command(home: Home) -> str:
    return shlex.join(["mozyo", "rules", "install", "--home", str(home.path)])


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
