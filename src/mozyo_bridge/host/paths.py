"""Where things are: our own folders, and the project's root."""

import os
from functools import cached_property
from pathlib import Path

from mozyo_bridge.core.errors import MozyoError

PACKAGE = Path(__file__).parent.parent
PRESETS = PACKAGE / "presets"
ROOT_SIGNS = (".git", ".tmux.conf", "pyproject.toml")


class Home:
    """The folder that holds what we store for this user."""

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = absolute(path or os.environ.get("MOZYO_BRIDGE_HOME") or "~/.mozyo_bridge")
        self.database = self.path / "state" / "mozyo.db"

    @cached_property
    def state(self) -> Path:
        """Private to the user: it holds messages and screens."""
        try:
            self.database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise self.unwritable(error.strerror) from None
        return self.database.parent

    def unwritable(self, cause: object) -> MozyoError:
        return MozyoError(
            f"cannot write to {self.path} ({cause}); make it writable, or set MOZYO_BRIDGE_HOME to a "
            "folder that is. Inside an agent's sandbox, run `mozyo setup` outside it first"
        )


def expanded(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on `~typo`)


def absolute(path: str | Path) -> Path:
    return expanded(path).resolve()


def config_dir() -> Path:
    # A relative value would point into whichever repository we are in.
    given = os.environ.get("XDG_CONFIG_HOME", "")
    return absolute(given if given.startswith(("/", "~")) else "~/.config") / "mozyo-bridge"


def codex_home() -> Path:
    return absolute(os.environ.get("CODEX_HOME") or "~/.codex")


def repo_root(given: str | Path | None = None) -> Path:
    if named := given or os.environ.get("MOZYO_REPO"):
        if not (root := absolute(named)).is_dir():
            raise MozyoError(f"{root} is not a folder; check {'--repo' if given else 'MOZYO_REPO'}")
        return root
    here = Path.cwd()
    folders = (here, *here.parents)
    return next((root for root in folders if any((root / sign).exists() for sign in ROOT_SIGNS)), here)


def inside(root: Path, *parts: str) -> Path:
    """A path under a project, which a symlink in a cloned repository cannot lead out of."""
    path = root.joinpath(*parts)
    if not path.resolve().is_relative_to(root.resolve()):
        raise MozyoError(f"{path} leads outside {root}; remove the symbolic link")
    return path
