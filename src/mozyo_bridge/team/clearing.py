"""Giving a member a fresh context: save a hand-over, clear, and brief it with the hand-over.

The hand-over is stored before the clear and dropped only once it is in the outbox, so whoever comes
after a killed process sends it. At worst a member is briefed that had not been cleared.
"""

import time
from collections.abc import Awaitable, Callable

import trio

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Options, Status, new_id
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.team import Handover, Member, Team
from mozyo_bridge.core.transcript import End, Event, Prompt
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import briefing, members, readings, signals
from mozyo_bridge.team.readings import Reading
from mozyo_bridge.team.transcripts import Transcript

SaveHandoff = Callable[[Member], Awaitable[str]]
_PART = 20_000
"""The characters in each part of a hand-over, which must not use up the context that was just freed."""
_NEW_CONVERSATION = 5.0
_STREAMING = 120.0
"""A screen can look idle while an answer streams in. For this long, an open turn overrules it."""


class NotNow(MozyoError):
    """The member is in no state to be cleared, and is as it was."""


async def clear(crew: Crew, team: Team, reading: Reading, save_handoff: SaveHandoff) -> None:
    member, to, before = reading.member, reading.member.address, reading.look.pane
    kept, path = signals.kept(crew, member), signals.transcript_path(crew, member)
    if kept.clear is None:
        raise MozyoError(f"the profile of {member.kind} has no `conversations.clear`; add one to clear it")
    refusal = NotNow(f"{member.name} is not idle with an empty composer; clear it when it is")
    if not (to and before and reading.look.state is State.IDLE):
        raise refusal
    transcript = Transcript(path, kept) if path else None
    said = list(transcript.events()) if transcript else []
    if path and said and isinstance(said[-1], Prompt) and time.time() < path.stat().st_mtime + _STREAMING:
        raise refusal
    tasks = Tasks(crew.store)
    task = tasks.held_by(team.root, member.name)

    parts = {
        "Your context was cleared to make room. This is where you stood": briefing.text(team, member),
        "The task that you hold; check what is done, and carry on": task
        and f"Task {task.id}: {task.title}\n{task.body}".strip(),
        "Your last report on it": task and task.detail,
        "The project's shared memory": await save_handoff(member),
        "Your last answer": _last_answer(said),
    }

    def unchanged(look: Look) -> bool:
        """Every message leaves its stamp on the pane, and a person's prompt shows in the transcript."""
        return (
            look.pane is not None
            and look.pane.stamp == before.stamp
            and tasks.held_by(team.root, member.name) == task
            and (transcript is None or len(transcript.events()) == len(said))
        )

    text = "\n\n".join(f"{title}:\n{_shortened(part)}" for title, part in parts.items() if part)
    member = crew.teams.update(member, handover=Handover(new_id(), text))
    verdict = await crew.rail.command(to, kept.clear, unchanged)
    if verdict.status not in (Status.SENT, Status.UNCERTAIN):
        crew.teams.update(member, handover=None)
        raise NotNow(f"{member.name} got other input meanwhile, and was not cleared; try when it is idle")
    if reading.conversation:
        member = await _wait_new_conversation(crew, member, reading.conversation)
    await brief(crew, member)


async def brief(crew: Crew, member: Member) -> None:
    """Send the stored hand-over, once."""
    if handover := member.handover:
        options = Options(key=f"hand-over {handover.id}")
        outcome = await members.tell(crew, member, "[mozyo:hand-over]", handover.text, options)
        if outcome.status is not Status.BLOCKED:
            crew.teams.update(member, handover=None)


async def _wait_new_conversation(crew: Crew, member: Member, old: str) -> Member:
    with trio.move_on_after(_NEW_CONVERSATION):
        while (new := (await readings.read(crew, [member]))[0].conversation) in (old, None):
            await trio.sleep(0.05)
        return crew.teams.update(member, conversation=new)
    return member


def _last_answer(said: list[Event]) -> str:
    return next((e.text for e in reversed(said) if isinstance(e, End) and e.text and not e.failed), "")


def _shortened(part: str) -> str:
    return part if len(part) <= _PART else f"{part[:_PART]}\n(cut here, after {_PART} characters)"
