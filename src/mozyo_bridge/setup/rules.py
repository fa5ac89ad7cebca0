"""The rules store: one copy of each workflow preset for all of a user's projects."""

import codecs
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

import msgspec

from mozyo_bridge.host import files, paths
from mozyo_bridge.host.paths import Home

Preset = Literal["asana", "redmine", "none"]
PRESETS: tuple[Preset, ...] = get_args(Preset)
PACKAGED = paths.PRESETS / "rules"
WORKFLOW, VERSION = "agent-workflow.md", "VERSION"


class PresetStatus(msgspec.Struct, frozen=True):
    preset: Preset
    status: Literal["ok", "missing", "outdated", "modified"]
    installed: str  # "-" when missing
    packaged: str
    path: str


def folder(home: Home, preset: Preset) -> Path:
    return home.path / "rules" / "presets" / preset


def plain(data: bytes) -> bytes:
    """Without the BOM, CRLF and trailing space that an editor or git adds, which are no one's edit."""
    lines = data.removeprefix(codecs.BOM_UTF8).rstrip().splitlines()
    return b"".join(line.rstrip() + b"\n" for line in lines)


def version_in(place: Path) -> str | None:
    return files.read_text(place / VERSION).strip() if (place / VERSION).is_file() else None


def status(home: Home) -> list[PresetStatus]:
    return [status_of(home, preset) for preset in PRESETS]


def status_of(home: Home, preset: Preset) -> PresetStatus:
    workflow = folder(home, preset) / WORKFLOW
    installed, packaged = version_in(workflow.parent), version_in(PACKAGED / preset) or ""
    if installed is None or not workflow.is_file():
        return PresetStatus(preset, "missing", "-", packaged, str(workflow))
    if installed != packaged:
        return PresetStatus(preset, "outdated", installed, packaged, str(workflow))
    unedited = _same(workflow, PACKAGED / preset / WORKFLOW)
    return PresetStatus(preset, "ok" if unedited else "modified", installed, packaged, str(workflow))


def install(home: Home, *, dry_run: bool = False) -> list[str]:
    """Make the store equal to the packaged presets, and return what was done, a line each."""
    lines = []
    for preset in PRESETS:
        for name in (WORKFLOW, VERSION):  # The label goes last, so that it never vouches for older text.
            source, path = PACKAGED / preset / name, folder(home, preset) / name
            if _same(path, source):
                continue
            # An older release's text cannot be told from an edit of it, so both are kept.
            if name == WORKFLOW and path.exists():
                lines.append(f"would back up: {path}" if dry_run else f"backed up: {files.back_up(path)}")
            if not dry_run:
                try:
                    files.write_atomic(path, source.read_bytes())
                except OSError as error:
                    raise home.unwritable(error.strerror) from None
            lines.append(f"{'would install' if dry_run else 'installed'}: {path}")
    return lines


def uninstall(home: Home, *, dry_run: bool = False) -> list[str]:
    """Remove the presets that are as we packaged them. Any other stays whole, and so do backups."""
    lines = []
    for found in status(home):
        place = folder(home, found.preset)
        if found.status == "ok":
            for path in (place / VERSION, place / WORKFLOW):
                lines.append(f"{'would remove' if dry_run else 'removed'}: {path}")
                if not dry_run:
                    path.unlink()
            if not dry_run:
                with suppress(OSError):  # at the first folder that is not empty
                    for empty in (place, *place.parents[:2]):
                        empty.rmdir()
        elif found.status != "missing":
            lines.append(f"kept: {found.path} ({found.status})")
    return lines


def _same(path: Path, source: Path) -> bool:
    return path.is_file() and plain(path.read_bytes()) == plain(source.read_bytes())
