"""Which project a call is for.

Only the caller chooses: by `project_path`, by `switch_project`, or by the folder that the server started
in. The files in the home folder are shared by every server, so they yield suggestions and never a choice.
"""

import json
from contextlib import suppress
from os.path import isdir, isfile  # unlike those of Path, they never raise
from pathlib import Path
from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import files, paths
from mozyo_bridge.relay import git, places, sessions, status
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.pages import clip
from mozyo_bridge.relay.project import STATE_FILE, Project
from mozyo_bridge.relay.state import dump, now
from mozyo_bridge.relay.words import refusal, say

MARKER = "~/.multiai_current_project.json"
REGISTRY = "~/.multiai_projects.json"
REMEMBERED = 20
SUGGESTED = 5


class Selection:
    """One server process's default project."""

    def __init__(self) -> None:
        self._default: Path | None = None

    def find(self, project_path: str = "") -> Project | None:
        if project_path.strip():
            return self._open(project_path)
        if self._default:
            return self._open(str(self._default))
        here = Path.cwd()
        root = next((folder for folder in (here, *here.parents) if Project(folder).exists), None)
        return Project(root) if root else None

    def resolve(self, project_path: str = "") -> Project:
        if project := self.find(project_path):
            return project
        raise MozyoError(unselected())

    def switch_project(self, project_path: str, project_name: str = "") -> str:
        """Select a project by its absolute path; call this first. A new project needs project_name."""
        project = self._open(str(places.whole_path(project_path)))
        if is_new := not project.exists:
            if not project_name.strip():
                raise refusal("project_needs_name", path=project.root)
            project.create(project_name.strip())
        # Before it is read: a damaged project must be selectable, to be restored.
        self._default = project.root
        state = project.read()
        if is_new:
            sessions.start_log(project, state, state["current_ai"])
        _remember(project.root, state["project_name"])
        lines = [say("project_created" if is_new else "project_attached", path=project.root)]
        lines.append(status.summary(Caller(project)))
        if state["notes"]:
            lines.append(say("project_last_note", text=clip(state["notes"][-1]["text"], 80)))
        if head := git.head(project.root):
            lines.append(f"Git: {head.branch}")
        return "\n".join(lines)

    def current_project(self, project_path: str = "") -> str:
        """Show which project calls go to."""
        if not (project := self.find(project_path)):
            return unselected()
        return say("project_current" if project.exists else "project_current_empty", path=project.root)

    def list_projects(self) -> str:
        """List recently used projects."""
        lines = [
            say(
                "project_listed" if isdir(entry["path"]) else "project_listed_gone",  # noqa: PTH112
                number=number,
                name=clip(str(entry.get("project_name", "")), 200),
                path=clip(entry["path"], 500),
                used=entry.get("last_used", ""),
            )
            for number, entry in enumerate(_entries(REGISTRY)[:REMEMBERED], 1)
        ]
        return "\n".join(lines) or say("projects_none")

    def _open(self, given: str) -> Project:
        with suppress(OSError, ValueError):
            if (root := paths.absolute(given.strip())).is_dir():
                return Project(root)
        raise refusal("project_not_folder", path=clip(given, 500))


def unselected() -> str:
    """That no project is chosen, and which ones the caller may have meant."""
    candidates = [Path(entry["path"]) for entry in _entries(MARKER) + _entries(REGISTRY)]
    with suppress(OSError):
        candidates += sorted(Path.cwd().iterdir())
    found = [f"- {root}" for root in dict.fromkeys(candidates) if isfile(root / STATE_FILE)]  # noqa: PTH113
    hints = [say("project_candidates"), *found[:SUGGESTED]] if found else []
    return "\n".join([say("project_unselected"), *hints])


def _entries(home_file: str) -> list[dict[str, Any]]:
    try:
        data = json.loads(files.read_text(paths.absolute(home_file)))
    except (OSError, ValueError, MozyoError):
        return []
    entries = data if isinstance(data, list) else [data]
    return [each for each in entries if isinstance(each, dict) and isinstance(each.get("path"), str)]


def _remember(root: Path, name: str) -> None:
    path, used = str(root), now()
    others = [entry for entry in _entries(REGISTRY) if entry["path"] != path]
    registry = [{"path": path, "project_name": name, "last_used": used}, *others][:REMEMBERED]
    with suppress(OSError):  # a sandbox may keep us out of the home folder
        files.write_atomic(paths.absolute(MARKER), dump({"path": path, "last_used": used}))
        files.write_atomic(paths.absolute(REGISTRY), dump(registry))
