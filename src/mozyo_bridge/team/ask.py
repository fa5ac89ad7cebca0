"""Asking an agent something, and waiting for the answer to that very question.

The question carries a marker of its own. Its answer is the end of the turn in which the agent's
transcript shows that marker as a prompt, so nothing that was said before can pass for it.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import trio

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core import delivery, transcript
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Address, Label, Options, Outcome, Reason, Status, new_id
from mozyo_bridge.core.pane import Pane
from mozyo_bridge.core.profile import Conversations, Profile, State
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.text import one_line
from mozyo_bridge.core.transcript import End, Prompt
from mozyo_bridge.team import members, transcripts
from mozyo_bridge.team.transcripts import Transcript

_POLL = 0.15
_UNRECORDED = 10.0
"""How long an agent may sit idle with our question before its transcript is given up on."""
_SETTLED = 0.5


async def ask(crew: Crew, name: str, text: str, seconds: float, repo: str | None = None) -> str:
    """The answer of a member, or of any agent that `name` is a target for."""
    if not text.strip():
        raise MozyoError("the question is empty; give some text")
    if not 0 < seconds <= 86400:
        raise MozyoError("--timeout is in seconds, above 0 and at most 86400")
    caller = (await crew.roster_or_empty()).caller
    tag = f"[ask-{new_id()}]"
    marker = one_line(f"[mozyo:ask:from={caller.name if caller else 'outside'}]{tag}")
    outcome: Outcome | None = None
    with trio.move_on_after(seconds):
        outcome, profile, search = await _send(crew, name, marker, text, tag, caller, repo)
        outcome = await sending.follow(crew, outcome, Options(wait=True))
        entry = crew.outbox.get(outcome.id)
        if outcome.status is Status.BLOCKED or not (entry and entry.message.to):
            raise MozyoError(outcome.next_action)
        end = await _wait_end(crew, entry.message.to, profile, search, tag)
        if end.failed:
            raise MozyoError(f"{name} got the question and gave no answer: {end.text}")
        return end.text
    if outcome and outcome.status is Status.DEFERRED:
        outcome = await crew.rail.withdraw(outcome.id, Reason.CANCELLED)
    if outcome is None or outcome.status is Status.BLOCKED:
        raise MozyoError(
            f"{name} could not take the question in {seconds:g} s, so it is withdrawn; see `mozyo status`"
        )
    raise MozyoError(
        f"{name} has the question and gave no answer in {seconds:g} s; look at its pane, and do not resend"
    )


Search = Callable[[], End | None]


async def _send(
    crew: Crew, name: str, marker: str, text: str, tag: str, caller: Pane | None, repo: str | None
) -> tuple[Outcome, Profile, Search]:
    root = await members.project(crew, repo)
    if not (member := members.find(crew, root, name)):
        pane = await crew.find(await crew.roster(), name)
        member = next((m for m in crew.teams.members(root) if m.address and m.address.is_at(pane)), None)
    if member:
        to, profile = member.address, crew.profiles.get(member.kind)
        if member.down or to is None or not any(t.root == member.team for t in crew.teams.up(to.socket)):
            raise MozyoError(f"{name} is down; start it with `mozyo team up`")
    else:
        to, profile = Address.of(pane), (await crew.watcher.look(pane.id)).profile
    if profile is None:
        raise MozyoError(f"{name} runs no agent; `mozyo status` shows those that do")
    if caller and to.is_at(caller):
        raise MozyoError(f"{name} is you, and your turn cannot end while you wait for it; ask another agent")
    kept = profile.conversations
    search = _searcher(kept, member.env if member else {}, tag)
    if kept.transcripts is None:
        text += f" {tag}"  # On a screen, the answer starts after this.
    if member:
        return await members.tell(crew, member, marker, text), profile, search
    message = sending.compose(Label(name, marker=marker), Options(), caller, text)
    return await sending.dispatch(crew, await crew.roster(), message, to.pane), profile, search


def _searcher(kept: Conversations, env: Mapping[str, str], tag: str) -> Search:
    """Searches what any transcript gains from now on: the agent may start a new one before it answers."""
    known = {path: Transcript(path, kept, path.stat().st_size) for path in transcripts.find(kept, env)}
    asked: list[Path] = []

    def search() -> End | None:
        for path in asked or transcripts.find(kept, env):
            events = known.setdefault(path, Transcript(path, kept)).events()
            if any(isinstance(event, Prompt) and tag in event.text for event in events):
                asked[:] = [path]
                return transcript.answer(events, tag)
        return None

    return search


async def _wait_end(crew: Crew, to: Address, profile: Profile, search: Search, tag: str) -> End:
    before, since = None, trio.current_time()
    while True:
        look = await crew.watcher.look(to.pane)
        if end := search():
            return end
        if delivery.absence(look, to):
            return End("it ended before its turn did", failed=True)
        if look.busy or look.state not in (State.IDLE, State.DRAFT) or look.screen != before:
            before, since = look.screen, trio.current_time()
        still = trio.current_time() - since
        if profile.conversations.transcripts is None and still > _SETTLED:
            return _from_screen(look, tag)
        if still > _UNRECORDED:
            variable = profile.conversations.home_variable
            return End(f"it is idle, and no transcript ends that turn; is its {variable} ours?", failed=True)
        await trio.sleep(_POLL)


def _from_screen(look: Look, tag: str) -> End:
    """For an agent that keeps no transcript: the rows between the question and the composer."""
    assert look.pane
    assert look.profile
    assert look.composer
    rows = look.screen.split("\n")[: look.pane.cursor_y - look.composer.caret_row]
    shown = "\n".join(row for row in rows if not row.startswith(look.profile.composer.border))
    *asked, after = re.split(r"\s*".join(map(re.escape, tag)) + r"\s*\[[^\]]*\]", shown)
    if not asked:
        return End("it keeps no transcript, and the question is not on its screen", failed=True)
    return End(after.strip())
