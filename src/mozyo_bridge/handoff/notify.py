"""Handoffs: notifications that point an agent to a ticket entry."""

from functools import partial

from msgspec import Struct, structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError, NoServer
from mozyo_bridge.core.message import Label, Options, Outcome, Reason
from mozyo_bridge.core.pane import PAIR, Pane, Roster
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.text import check_size, fold, one_line
from mozyo_bridge.handoff import sending


class Handoff(Struct, frozen=True):
    to: str
    kind: str
    anchor: Anchor
    target: str | None = None
    summary: str | None = None
    commit: str | None = None
    prompt: str | None = None


async def hand_off(crew: Crew, handoff: Handoff, options: Options) -> Outcome:
    handoff = structs.replace(
        handoff, to=fold(handoff.to) if fold(handoff.to) in PAIR else handoff.to.strip()
    )
    label = Label(handoff.to, handoff.kind, handoff.anchor.source)
    if options.mode == "queue-enter" and options.force:
        detail = "--force cannot be used with --mode queue-enter; drop one of them"
        return crew.rail.refuse(sending.compose(label, options), Reason.INVALID_ARGS, detail)
    try:
        anchor = handoff.anchor.checked()
    except MozyoError as error:
        return crew.rail.refuse(sending.compose(label, options), Reason.INVALID_ANCHOR, str(error))
    label = structs.replace(label, anchor=anchor, marker=one_line(anchor.marker(handoff.kind, handoff.to)))
    try:
        roster = await crew.roster(handoff.target or handoff.to)
    except NoServer as error:
        return crew.rail.refuse(sending.compose(label, options), Reason.TARGET_UNAVAILABLE, str(error))
    message = sending.compose(label, options, roster.caller, _body(handoff, anchor))
    preflight = partial(_preflight, handoff, options, roster)
    return await sending.dispatch(crew, roster, message, handoff.target or handoff.to, preflight)


def _body(handoff: Handoff, anchor: Anchor) -> str:
    check_size(handoff.summary or "")
    intent = one_line(handoff.summary or "").strip() or f"{handoff.kind.replace('_', ' ')} for {handoff.to}."
    parts = [
        intent,
        f"Anchor: {anchor.pointer}. Read it in the ticket system before you do anything.",
        handoff.commit and f"commit={one_line(handoff.commit).strip()}",
        handoff.prompt,
    ]
    return " ".join(filter(None, parts))


def _preflight(
    handoff: Handoff, options: Options, roster: Roster, pane: Pane, look: Look
) -> sending.Refusal | None:
    to, caller = handoff.to, roster.caller
    elsewhere = caller is not None and pane.session != caller.session
    named = fold(pane.window_name) == fold(to)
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
