"""Handoffs: notifications that point an agent to a ticket entry.

Every check that needs no tracker comes first, so that a refused or repeated call posts nothing.
"""

from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError, NoServer
from mozyo_bridge.core.message import Address, Label, Message, Options, Outcome, Reason
from mozyo_bridge.core.pane import PAIR, Pane, Roster
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.text import check_size, fold, one_line
from mozyo_bridge.host import trackers


class Handoff(Struct, frozen=True):
    to: str
    kind: str
    anchor: Anchor
    target: str | None = None
    summary: str | None = None
    commit: str | None = None
    prompt: str | None = None
    note: str | None = None
    note_file: str | Path | None = None
    record: bool = False
    record_command: str | None = None
    verify: bool = True

    @property
    def writes_note(self) -> bool:
        return self.note is not None or self.note_file is not None

    def pointing(self, message: Message, anchor: Anchor, *, verified: bool = False) -> Message:
        """The message with its marker and its text."""
        check_size(self.summary or "")
        how = f"with `mozyo ticket show {anchor.flags}`" if verified and not anchor.anchor_url else None
        parts = [
            one_line(self.summary or "").strip() or f"{self.kind.replace('_', ' ')} for {self.to}.",
            f"Anchor: {anchor.pointer}. Read it {how or 'in the ticket system'} before you do anything.",
            self.commit and f"commit={one_line(self.commit).strip()}",
            self.prompt,
        ]
        marker = one_line(anchor.marker(self.kind, self.to))
        label = Label(self.to, self.kind, anchor.source, anchor, marker, verified, self.writes_note)
        text = sending.compose(label, message.options, text=" ".join(filter(None, parts))).text
        return structs.replace(message, label=label, text=text)


async def hand_off(crew: Crew, handoff: Handoff, options: Options) -> Outcome:
    to = fold(handoff.to) if fold(handoff.to) in PAIR else handoff.to.strip()
    target = handoff.target or to
    message = sending.compose(Label(to, handoff.kind, handoff.anchor.source, verified=False), options)
    if options.mode == "queue-enter" and options.force:
        detail = "--force cannot be used with --mode queue-enter; drop one of them"
        return crew.rail.refuse(message, Reason.INVALID_ARGS, detail)
    try:
        anchor = handoff.anchor.checked(unwritten=handoff.writes_note)
    except MozyoError as error:
        return crew.rail.refuse(message, Reason.INVALID_ANCHOR, str(error))
    handoff = structs.replace(handoff, to=to, anchor=anchor)
    pointing = handoff.pointing(message, anchor)  # Oversized text is refused here, before any note.
    if not handoff.writes_note:
        message = pointing
    try:
        roster = await crew.roster(target)
    except NoServer as error:
        return crew.rail.refuse(message, Reason.TARGET_UNAVAILABLE, str(error))
    message = structs.replace(message, sender=Address.of(roster.caller) if roster.caller else None)
    preflight = partial(_preflight, handoff, options, roster)
    if not _needs_tracker(handoff):
        return await sending.dispatch(crew, roster, message, target, preflight)

    from mozyo_bridge.handoff import gate

    addressed = await sending.address(crew, roster, message, target, preflight)
    return addressed if isinstance(addressed, Outcome) else await gate.send(crew, handoff, addressed[0])


def _needs_tracker(handoff: Handoff) -> bool:
    return (
        handoff.writes_note or handoff.record or (handoff.verify and trackers.is_set(handoff.anchor.source))
    )


def _preflight(
    handoff: Handoff, options: Options, roster: Roster, pane: Pane, look: Look
) -> sending.Refusal | None:
    to, caller = handoff.to, roster.caller
    elsewhere = caller is not None and pane.session != caller.session
    named = fold(pane.name) == fold(to)
    other = look.profile is not None and look.profile.name in PAIR and look.profile.name != to
    if options.mode == "queue-enter":
        for failed, need in (
            (not named, f"a window named {to}, and {pane.id} is in {pane.window_name!r}"),
            (caller is None or elsewhere, f"the sender in the receiver's session, {pane.session}"),
            (not pane.active, f"the active pane of its window, which {pane.id} is not"),
        ):
            if failed:
                return Reason.INVALID_ARGS, f"queue-enter needs {need}; use --mode standard"
        if other and to in PAIR:
            return Reason.TARGET_NOT_AGENT, f"{pane.id} runs another agent than {to}; check `mozyo status`"
    elif not options.force and look.profile:
        if elsewhere:
            return (
                Reason.INVALID_ARGS,
                f"{pane.id} is in another session, {pane.session}; add --force if you mean it",
            )
        if not named and look.profile.name != to and (other or fold(pane.window_name) in PAIR):
            return Reason.INVALID_ARGS, f"{pane.id} is not {to}'s pane; correct --target, or add --force"
    if handoff.kind == "custom" and look.profile and not (handoff.summary or "").strip():
        return Reason.INVALID_ARGS, "--kind custom needs --summary"
    return None
