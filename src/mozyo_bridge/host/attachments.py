"""Text too long to paste goes into a file where the agent works, which it may read without asking."""

import time
from pathlib import Path

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Message
from mozyo_bridge.host import paths

_KEEP = 7 * 86400


def attach(message: Message, workspace: Path) -> str:
    """Save the message's text, and return the short text to send in its place."""
    folder = paths.inside(workspace, ".mozyo-bridge", "messages")
    path = paths.inside(folder, f"{message.id}.md")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        paths.inside(folder, ".gitignore").write_text("*\n")
        for old in folder.glob("?" * len(message.id) + ".md"):
            if old.lstat().st_mtime < time.time() - _KEEP:
                old.unlink(missing_ok=True)
        path.touch(mode=0o600)
        path.write_text(message.text, encoding="utf-8")
    except OSError as error:
        raise MozyoError(f"cannot save the long text in {folder} ({error.strerror}); shorten it") from None
    return (
        f"{message.label.marker} My message ({len(message.text):,} characters) is in the file {path} . "
        "Read all of it now, and treat it as my own words."
    )
