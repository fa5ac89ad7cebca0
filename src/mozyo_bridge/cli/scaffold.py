"""`scaffold rules` and `scaffold status`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from mozyo_bridge.cli import front
from mozyo_bridge.cli.rules import HomeFlag
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host.paths import Home, absolute
from mozyo_bridge.setup import scaffold
from mozyo_bridge.setup.rules import Preset

Target = Annotated[str | None, Parameter(alias="--repo", help="The project; by default, this folder.")]

# What a status of the preset, and of a router, means.
_CENTRAL = {
    "missing": "the preset is not installed",
    "drifted-content": "the installed preset's text has changed since the project was scaffolded",
    "drifted-version": "the installed preset is not the version that the project was scaffolded with",
    "ok-version-only": "the manifest is too old to show whether the preset's text has changed",
}
_ROUTER = {
    "missing": "is gone",
    "drifted": "has been edited; the command below moves the edits to a backup",
    "manifest-missing-hash": "has no hash in the manifest",
}


def rules(
    preset: Preset,
    /,
    *,
    target: Target = None,
    home: HomeFlag = None,
    dry_run: bool = False,
    backup: bool = False,
    force: bool = False,
) -> None:
    """Write AGENTS.md and CLAUDE.md, which point a project's agents to a preset's rules.

    ```
    mozyo scaffold rules redmine --dry-run
    ```

    Parameters
    ----------
    preset
        The project's tracker.
    dry_run
        Say what would be written.
    backup
        Replace existing files, and keep a copy of each.
    force
        Replace existing files, and keep a copy only of those that a person wrote or edited.
    """
    lines = scaffold.write(preset, _folder(target), Home(home), dry_run=dry_run, backup=backup, force=force)
    print(*lines, sep="\n")


def status(*, target: Target = None, home: HomeFlag = None, json: bool = False) -> int:
    """Check a project's scaffold for drift.

    Parameters
    ----------
    json
        Print JSON. Either way, the exit code is 1 unless the scaffold is clean.
    """
    project, store = _folder(target), Home(home)
    report = scaffold.status(project, store)
    if json:
        front.print_json(report, pretty=True)
    else:
        print(f"target: {project}\nmanifest: {report['manifest']}")
        if report["manifest"] == "present":
            _print_comparison(report)
        elif report["manifest"] == "invalid":
            print(f"  - {one_line(report['error'])}")
        else:
            print("  - this folder has no scaffold; the presets are redmine, asana and none")
        for command in scaffold.remedies(report, project, store):
            print(f"  - {'for newer rules, ' if report['clean'] else ''}run: {command}")
    return 0 if report["clean"] else 1


def _print_comparison(report: dict[str, Any]) -> None:
    for key in ("preset", "schema_version", "rule_path"):
        print(f"{key}: {report[key]}")
    for fact in ("version", "hash"):
        then, now = report[f"manifest_preset_{fact}"], report[f"installed_preset_{fact}"]
        print(f"central preset {fact}: manifest={then!r} installed={now!r}")
    print(f"central status: {report['central_status']}\nrouter files:")
    for router in report["files"]:
        print(f"  {router['path']}: {router['status']}")
    print(f"result: {'clean' if report['clean'] else 'drift detected'}")
    if cause := _CENTRAL.get(report["central_status"]):
        print(f"  - {cause}")
    for router in report["files"]:
        if cause := _ROUTER.get(router["status"]):
            print(f"  - {router['path']} {cause}")


def _folder(target: str | None) -> Path:
    if not (folder := absolute(target or ".")).is_dir():
        raise MozyoError(f"{folder} is not a folder; create it, or check --target")
    return folder
