"""What an agent says about itself apart from its screen: its conversation's id and the context it has left.

It says so in its pane's title, or to a status line of ours, which saves what it is given and hands
it on to the user's own. Both are set by launch flags; no settings file is edited.
"""

import hashlib
import json
import re
import shlex
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.profile import Conversations
from mozyo_bridge.core.team import Member
from mozyo_bridge.core.transcript import Prompt
from mozyo_bridge.host import files
from mozyo_bridge.team import transcripts
from mozyo_bridge.team.transcripts import Transcript

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Signal(NamedTuple):
    conversation: str | None = None
    context_left: int | None = None


def kept(crew: Crew, member: Member) -> Conversations:
    profile = crew.profiles.get(member.kind)
    return profile.conversations if profile else Conversations()


def arguments(crew: Crew, member: Member, *, resume: bool) -> tuple[list[str], Member]:
    """What follows the member's own arguments, and the member as it is then.

    Its `conversation` is None unless the arguments resume one.
    """
    how = kept(crew, member)
    flags, conversation = list(how.arguments), _resumable(crew, member) if resume and how.resume else None
    if how.status_line:
        _status_file(crew, member).unlink(missing_ok=True)
        flags += ["--settings", str(_write_settings(crew, member))]
    if conversation:
        flags += [word.replace("{id}", conversation) for word in how.resume]
    return flags, structs.replace(member, conversation=conversation)


def read(crew: Crew, member: Member, title: str = "") -> Signal:
    how = kept(crew, member)
    if found := how.title and re.search(how.title, title):
        said = found.groupdict()
        return Signal(said.get("id"), int(left) if (left := said.get("left") or "").isdecimal() else None)
    if how.status_line:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            match msgspec.json.decode(_status_file(crew, member).read_bytes()):
                case {"session_id": str(id), "context_window": {"remaining_percentage": int(n) | float(n)}}:
                    return Signal(id, int(n))
                case {"session_id": str(id)}:
                    return Signal(id)
    return Signal()


def transcript_path(crew: Crew, member: Member) -> Path | None:
    conversation = read(crew, member).conversation or member.conversation
    found = transcripts.find(kept(crew, member), member.env, conversation) if conversation else []
    return found[-1] if found else None


def _resumable(crew: Crew, member: Member) -> str | None:
    """An agent refuses to resume a conversation that has had no prompt."""
    how = kept(crew, member)
    if how.transcripts is None:
        return member.conversation
    path = transcript_path(crew, member)
    if path is None or not any(isinstance(event, Prompt) for event in Transcript(path, how).events()):
        return None
    whole = _UUID.search(path.name)  # A title has room for only the start of an id.
    return whole[0] if whole else member.conversation


def _status_file(crew: Crew, member: Member) -> Path:
    digest = hashlib.sha256(f"{member.team}\0{member.name}".encode()).hexdigest()
    return crew.home.state / f"status-{digest[:16]}.json"


def _write_settings(crew: Crew, member: Member) -> Path:
    """The member's own `--settings`, which ours would otherwise replace, with our status line."""
    given, status = _option(member, "--settings"), _status_file(crew, member)
    own = _settings(given if given.lstrip().startswith("{") else Path(member.cwd, given)) if given else {}
    line = own.get("statusLine") or _users_status_line(crew, member)
    line = line if isinstance(line, dict) else {}
    file = shlex.quote(str(status))
    command = f"cat > {file}.$$ && mv -f {file}.$$ {file}"
    if theirs := line.get("command"):
        command += f"; exec < {file}\n{theirs}"
    path = status.with_suffix(".settings.json")
    settings = own | {"statusLine": line | {"type": "command", "command": command}}
    files.write_atomic(path, json.dumps(settings).encode())
    return path


def _users_status_line(crew: Crew, member: Member) -> object:
    """The one that Claude Code would have shown. It runs none in a folder that the person has not trusted."""
    sources = (
        ("local", Path(member.team, ".claude/settings.local.json")),  # The main checkout's serves a worktree.
        ("local", Path(member.cwd, ".claude/settings.local.json")),
        ("project", Path(member.cwd, ".claude/settings.json")),
        ("user", transcripts.home(kept(crew, member), member.env) / "settings.json"),
    )
    wanted = _option(member, "--setting-sources", "user,project,local")
    for name, path in sources:
        with suppress(MozyoError):  # The agent itself reports a file that it cannot read.
            if name in wanted and (line := _settings(path).get("statusLine")):
                return line
    return None


def _settings(source: Path | str) -> dict[str, Any]:
    try:
        text = source if isinstance(source, str) else files.read_text(source)
        return msgspec.json.decode(text, type=dict[str, Any])
    except (OSError, msgspec.DecodeError) as error:
        place = "the text" if isinstance(source, str) else source
        raise MozyoError(
            f"cannot read {place} given as --settings ({error}); correct the team file"
        ) from None


def _option(member: Member, flag: str, default: str = "") -> str:
    words = [part for word in member.args for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return dict(pairwise(words)).get(flag, default)
