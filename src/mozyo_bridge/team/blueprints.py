"""Finding a team file, and reading it if it may be used."""

import os
from pathlib import Path

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core import teamfile
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.teamfile import TeamFile
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import files, paths, trust

_MAX_BYTES = 1024 * 1024


def load(crew: Crew, root: Path, named: str | None, ask: trust.Ask) -> TeamFile | None:
    """The preset or file so named, else the project's file. With neither, None if it has had a team."""
    own = root / trust.TEAM_FILE
    if named is None and own.exists():
        path, guarded = own, True
    elif named is None and crew.teams.get(str(root)):
        return None
    elif preset := _presets().get(fold(named or "pair")):
        path, guarded = preset, False
    else:
        path = _given(named or "")
        # A link in the repository is the repository's, wherever it leads.
        places = (Path(os.path.normpath(path)), path.resolve())
        inside = any(folder.resolve() == root for place in places for folder in place.parents)
        path = path.parent.resolve() / path.name
        guarded = inside and not path.is_relative_to(paths.config_dir()) and _read(crew, path).runs_programs
    _read(crew, path)  # A mistake is named before the person is asked anything.
    if guarded and not trust.allows(crew.store, path, ask):
        command = "mozyo trust" if path == own else f"mozyo trust {path}"
        raise MozyoError(f"nothing was started, since {path} is not trusted; read it, then run `{command}`")
    return _read(crew, path)


def _presets() -> dict[str, Path]:
    return files.tomls(paths.PRESETS / "teams", paths.config_dir() / "teams")


def _given(named: str) -> Path:
    path = paths.expanded(named).absolute()
    if not path.is_file():
        raise MozyoError(f"{named!r} is neither a file nor a preset; the presets are {', '.join(_presets())}")
    return path


def _read(crew: Crew, path: Path) -> TeamFile:
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise MozyoError(f"{path} is not a team file; that is TOML, of at most 1 MB")
    file = files.shaped(files.read_toml(path), TeamFile, path)
    try:
        return teamfile.expand(file, crew.profiles)
    except MozyoError as error:
        raise MozyoError(f"{path}: {error}; correct the file") from None
