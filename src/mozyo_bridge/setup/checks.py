"""Doctor's checks of what is installed. Each remedy is a command that runs as printed."""

import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, get_args

from mozyo_bridge import __version__
from mozyo_bridge.actors.doctor import Check, Section
from mozyo_bridge.actors.mailbox import gather
from mozyo_bridge.core.anchor import Source
from mozyo_bridge.core.profile import Profile
from mozyo_bridge.host import files, paths, programs, trackers
from mozyo_bridge.host.paths import Home
from mozyo_bridge.setup import homes, permissions, rules, scaffold

SKILL = "mozyo-bridge-agent"
_REFERENCES = ("workflow.md", "safety.md", "project-map.md", "release.md")


class Checks:
    """The checks of one project and one home."""

    def __init__(self, target: Path, home: Home, profiles: Iterable[Profile]) -> None:
        self._target, self._home, self._profiles = target, home, profiles
        self._global, self._project = homes.places("global", target), homes.places("project", target)
        self._setup = shlex.join(["mozyo", "setup", "--scope", "global", "--home", str(home.path)])

    def basic(self) -> dict[str, Check]:
        names = ("cli", "rules", "codex_skill", "claude_skill", "scaffold")
        return {name: getattr(self, name) for name in names}

    async def cli(self) -> Section:
        data: dict[str, object] = {
            "version": __version__,
            "executable": shutil.which("mozyo-bridge") or "",
            "package_path": str(paths.PACKAGE),
            "python": sys.executable,
            "subcommands": ["doctor", "rules", "scaffold"],
        }
        return Section("ok", data, f"version={__version__} package={paths.PACKAGE}")

    async def rules(self) -> Section:
        presets = rules.status(self._home)
        stale = any(preset.status in ("missing", "outdated") for preset in presets)
        return Section(
            "missing-or-outdated" if stale else "ok",
            {"home": str(self._home.path), "presets": presets},
            f"home={self._home.path}",
            [f"{p.preset}: {p.status} installed={p.installed or '-'} packaged={p.packaged}" for p in presets],
            [shlex.join(["mozyo", "rules", "install", "--home", str(self._home.path)])] * stale,
        )

    async def codex_skill(self) -> Section:
        folders = (self._global.codex_skills, self._project.codex_skills, Path.home() / ".agents/skills")
        copies = [_skill(folder / SKILL) for folder in folders]
        copy = next((copy for copy in copies if copy["present"]), copies[0])
        status, folder = _completeness(copy), copy.pop("path")
        return Section(
            status,
            {"home": str(paths.codex_home()), "skill_dir": folder, **copy},
            f"dir={folder}",
            [f"references missing: {', '.join(copy['references_missing'])}"] * (status == "incomplete"),
            [self._setup] * (status != "ok"),
        )

    async def claude_skill(self) -> Section:
        project_dir = homes.claude_project(self._target)
        own = _skill(self._global.claude_skills / SKILL)
        # The project's copy may be a pointer to a body in its own skills/ folder.
        project = _skill(self._project.claude_skills / SKILL, project_dir / "skills" / SKILL)
        versions = [{"version": md.parents[2].name, "skill_md": str(md)} for md in homes.plugin_skills(SKILL)]
        plugin = {"present": bool(versions), "root": str(homes.plugin_root()), "versions": versions}
        status, warnings = _completeness(own if own["present"] else project), []
        if status == "missing" and versions:
            status = "plugin-managed"
        actions = [self._setup] * (status in ("missing", "incomplete"))
        if status == "ok" and own["present"] and project["present"]:
            status, warnings = "warning", ["the global copy of the skill hides the project's"]
            actions = [shlex.join(["mv", project["path"], str(project_dir / ".claude" / f"{SKILL}.unused")])]
        data = {
            "global_home": str(homes.claude_home()),
            "project_dir": str(project_dir),
            "warnings": warnings,
        }
        copies = {"global": own, "project": project}
        lines = [f"{name}: present={copy['present']} path={copy['path']}" for name, copy in copies.items()]
        lines += [f"plugin: present={plugin['present']} root={plugin['root']}", *warnings]
        return Section(status, {**data, **copies, "plugin": plugin}, lines=lines, next_action=actions)

    async def scaffold(self) -> Section:
        detail = scaffold.status(self._target, self._home)
        if detail["manifest"] == "present":
            status = "ok" if detail["clean"] else "drifted"
            lines = [f"preset={detail['preset']} central={detail['central_status']}"]
            lines += [f"router {file['path']}: {file['status']}" for file in detail["files"]]
        else:
            status, lines = detail["manifest"], [f"manifest: {detail['manifest']}"]
        remedies = scaffold.remedies(detail, self._target, self._home)
        data: dict[str, object] = {"target": str(self._target), "detail": detail}
        return Section(status, data, f"target={self._target}", lines, remedies)

    async def agents(self) -> Section:
        """A newer agent than the tested one is no fault: the `screens` section says if it is understood."""
        profiles = [profile for profile in self._profiles if profile.command and profile.tested]
        versions = await gather([partial(_version, profile.command[0]) for profile in profiles])
        found, lines, actions = {}, [], []
        for profile, version in zip(profiles, versions, strict=True):
            ours, theirs = _numbers(profile.tested), _numbers(version or "")
            relation = "older" if theirs < ours else "newer" if theirs > ours else "tested"
            relation = "not installed" if version is None else relation if theirs else "unknown"
            found[profile.name] = {"status": relation, "version": version, "tested": profile.tested}
            lines.append(f"{profile.name}: {relation} version={version or '-'} tested={profile.tested}")
            actions += [profile.install] * (relation == "older")
        status = "warning" if actions else "skipped" if set(versions) <= {None} else "ok"
        return Section(status, {"agents": found}, lines=lines, next_action=actions)

    async def codex_sandbox(self) -> Section:
        """Whether Codex's calls to mozyo may leave its sandbox, which denies the tmux socket."""
        candidates = (self._global.codex_rules, self._project.codex_rules)
        for path in filter(Path.exists, candidates):
            text = files.read_text(path)
            if all(permissions.codex_rule(command) in text for command in permissions.COMMANDS):
                return Section("ok", {"rules": str(path)}, f"rules={path}")
        if not shutil.which("codex"):
            return Section("skipped", lines=["codex is not installed"])
        lines = ["its sandbox keeps Codex from notifying anyone"]
        return Section("missing", {"rules": str(candidates[0])}, lines=lines, next_action=[self._setup])

    async def trackers(self) -> Section:
        sources = get_args(Source)
        answers = await gather([partial(trackers.health, source) for source in sources])
        found = dict(zip(sources, answers, strict=True))
        statuses = {health.status for health in answers}
        return Section(
            next(status for status in ("error", "ok", "skipped") if status in statuses),
            {name: {"status": health.status, "detail": health.detail} for name, health in found.items()},
            lines=[f"{name}: {health.status} {health.detail}" for name, health in found.items()],
            next_action=[health.remedy for health in answers if health.remedy],
        )


def _skill(folder: Path, *bodies: Path) -> dict[str, Any]:
    missing = [
        name
        for name in _REFERENCES
        if not any((body / "references" / name).is_file() for body in (folder, *bodies))
    ]
    main = folder / "SKILL.md"
    return {
        "present": main.is_file(),
        "path": str(folder),
        "skill_md": str(main),
        "references_missing": missing,
    }


def _completeness(copy: dict[str, Any]) -> str:
    return "missing" if not copy["present"] else "incomplete" if copy["references_missing"] else "ok"


async def _version(program: str) -> str | None:
    if not shutil.which(program):
        return None
    found = re.search(r"\d+(\.\d+)+", (await programs.run([program, "--version"])).out)
    return found[0] if found else ""


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
