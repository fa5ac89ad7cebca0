"""Handing a project to the other agent: HANDOFF.md, a new session, and a wake-up."""

import trio

from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import files
from mozyo_bridge.relay import document, places, sessions
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.lock import despite_readers
from mozyo_bridge.relay.state import AIS, TEMPLATES, State, author, check_text, choice, dump, new_note
from mozyo_bridge.relay.words import say

_PREVIEW = 800


async def generate_handoff(caller: Caller, to_ai: str, dry_run: bool = False) -> str:
    """Write HANDOFF.md and hand the project to to_ai (claude|codex)."""
    return await _hand_over(caller, choice("to_ai", to_ai, AIS), "", dry_run)


async def checkpoint(caller: Caller, message: str, to_ai: str = "", dry_run: bool = False) -> str:
    """Before you stop: save a note and hand over to to_ai (claude|codex; default: the other)."""
    check_text("message", message, required=True)
    return await _hand_over(caller, to_ai.strip() and choice("to_ai", to_ai, AIS), message, dry_run)


def set_handoff_template(caller: Caller, preset: str = "full") -> str:
    """Choose the layout of the next HANDOFF.md: full|minimal|review|debug."""
    preset = choice("preset", preset, TEMPLATES)
    with caller.project.edit() as state:
        state["handoff_template"] = preset
    return say("template_set", preset=preset)


async def _hand_over(caller: Caller, to_ai: str, note: str, dry_run: bool) -> str:
    if dry_run:
        return await trio.to_thread.run_sync(_preview, caller, to_ai, note)
    receiver, reply = await trio.to_thread.run_sync(_write, caller, to_ai, note)
    if not caller.wake:
        return reply
    root = dump(str(caller.project.root)).decode()
    try:
        outcome = await caller.wake(receiver, say("handoff_wake_text", root=root))
    except Exception as error:  # The hand-over is saved. Reported as a failure, it would be repeated.
        outcome = say("wake_failed", agent=receiver, cause=one_line(str(error)))
    return f"{reply}\n{outcome}" if outcome else reply


def _compose(caller: Caller, state: State, to_ai: str, note: str) -> tuple[str, str, str]:
    """Add the note to `state`. Returns the sender, the receiver and the document."""
    sender = author(caller, state)
    receiver = to_ai or next(ai for ai in AIS if ai != sender)
    if note:
        state["notes"] = [*state["notes"], new_note(sender, note)]
    return sender, receiver, document.render(state, caller.project.root, sender, receiver)


def _preview(caller: Caller, to_ai: str, note: str) -> str:
    sender, receiver, text = _compose(caller, caller.project.read().copy(), to_ai, note)
    reply = {
        "dry_run": True,
        "would_write_path": str(places.own(caller.project, places.HANDOFF)),
        "from_ai": sender,
        "target_ai": receiver,
        "preview_chars": len(text),
        "preview": text[:_PREVIEW] + ("…" if len(text) > _PREVIEW else ""),
        "warnings": [],
    }
    return dump(reply).decode()


def _write(caller: Caller, to_ai: str, note: str) -> tuple[str, str]:
    project = caller.project
    path = places.own(project, places.HANDOFF)
    with project.edit() as state:
        sender, receiver, text = _compose(caller, state, to_ai, note)
        despite_readers(lambda: files.write_atomic(path, text.encode()))
        state["current_ai"] = receiver
        state["session_count"] += 1
    route = f"{sender.upper()} → {receiver.upper()}"
    if note:
        sessions.log(project, sender, "handoff_note_logged", note)
    sessions.log(project, sender, "handoff_logged", route)
    sessions.start_log(project, state, receiver)
    return receiver, say("handoff_done", route=route, path=path, session=state["session_count"])


TOOLS = (generate_handoff, checkpoint, set_handoff_template)
