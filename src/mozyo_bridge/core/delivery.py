"""The delivery state table.

An attempt passes through three phases: it LOOKs for an empty composer, waits for each pasted piece
to LAND, and after the one submit key waits to CONFIRM that the text left. Each look is reduced to
a `Sight`, and the table gives the next `Step`: one for before the phase's deadline, one for after.
Only two rows write, and both need the composer to hold exactly what we expect. No attempt gets a
second submit key: one whose key is seen to have missed is erased, and a new one begins.
"""

from enum import Enum, auto

from mozyo_bridge.core.attempt import Attempt
from mozyo_bridge.core.message import Address, Reason
from mozyo_bridge.core.profile import State
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.text import skeleton


class Phase(Enum):
    LOOK = auto()
    LAND = auto()
    CONFIRM = auto()


class Sight(Enum):
    EMPTY = auto()
    OURS = auto()  # all that we have pasted, and nothing else
    MISSED = auto()  # the same, and the agent has taken our submit key for something else
    PARTIAL = auto()  # some of it, and nothing else
    MIXED = auto()  # ours and someone else's
    DRAFT = auto()  # only someone else's
    ECHOED = auto()  # our token is on screen, and not in the composer
    OBSTACLE = auto()  # a dialog, shell mode, ...
    UNKNOWN = auto()
    GONE = auto()  # the agent that was meant is not there


class Step(Enum):
    WAIT = auto()
    WRITE = auto()  # the next piece, or after the last one the submit key
    HOLD = auto()
    REFUSE = auto()
    TIME_OUT = auto()  # `queue-enter` mode writes instead
    START_OVER = auto()
    SENT = auto()
    UNCERTAIN = auto()


# fmt: off
TABLE: dict[tuple[Phase, Sight], tuple[Step, Step]] = {
    #                                  in time         overdue
    (Phase.LOOK,    Sight.EMPTY):     (Step.WRITE,     Step.WRITE),
    (Phase.LOOK,    Sight.DRAFT):     (Step.HOLD,      Step.HOLD),
    (Phase.LOOK,    Sight.OBSTACLE):  (Step.HOLD,      Step.HOLD),
    (Phase.LOOK,    Sight.UNKNOWN):   (Step.WAIT,      Step.REFUSE),
    (Phase.LOOK,    Sight.GONE):      (Step.REFUSE,    Step.REFUSE),

    (Phase.LAND,    Sight.OURS):      (Step.WRITE,     Step.WRITE),
    (Phase.LAND,    Sight.EMPTY):     (Step.WAIT,      Step.TIME_OUT),
    (Phase.LAND,    Sight.PARTIAL):   (Step.WAIT,      Step.TIME_OUT),
    (Phase.LAND,    Sight.MIXED):     (Step.HOLD,      Step.HOLD),
    (Phase.LAND,    Sight.DRAFT):     (Step.WAIT,      Step.HOLD),
    (Phase.LAND,    Sight.ECHOED):    (Step.SENT,      Step.SENT),
    (Phase.LAND,    Sight.OBSTACLE):  (Step.HOLD,      Step.HOLD),
    (Phase.LAND,    Sight.UNKNOWN):   (Step.WAIT,      Step.REFUSE),
    (Phase.LAND,    Sight.GONE):      (Step.REFUSE,    Step.REFUSE),

    (Phase.CONFIRM, Sight.EMPTY):     (Step.SENT,      Step.SENT),
    (Phase.CONFIRM, Sight.DRAFT):     (Step.SENT,      Step.SENT),
    (Phase.CONFIRM, Sight.ECHOED):    (Step.SENT,      Step.SENT),
    (Phase.CONFIRM, Sight.OURS):      (Step.WAIT,      Step.UNCERTAIN),
    (Phase.CONFIRM, Sight.MISSED):    (Step.WAIT,      Step.START_OVER),
    (Phase.CONFIRM, Sight.PARTIAL):   (Step.WAIT,      Step.UNCERTAIN),
    (Phase.CONFIRM, Sight.MIXED):     (Step.WAIT,      Step.UNCERTAIN),
    (Phase.CONFIRM, Sight.OBSTACLE):  (Step.WAIT,      Step.UNCERTAIN),
    (Phase.CONFIRM, Sight.UNKNOWN):   (Step.WAIT,      Step.UNCERTAIN),
    (Phase.CONFIRM, Sight.GONE):      (Step.UNCERTAIN, Step.UNCERTAIN),
}
# fmt: on


def sight(
    look: Look,
    to: Address,
    agent: str | None,
    attempt: Attempt | None,
    pasted: int,
    before_key: Look | None = None,
) -> Sight:
    """What `look` shows, given that the first `pasted` pieces of `attempt` have been written.

    With `before_key`, the look that preceded its submit key, that key can be seen to have missed.
    """
    if absence(look, to, agent):
        return Sight.GONE
    if look.state is State.UNKNOWN:
        return Sight.UNKNOWN
    if attempt and pasted and echoed(look, attempt):
        return Sight.ECHOED
    if look.composer is None or look.state not in (State.IDLE, State.BUSY, State.DRAFT):
        return Sight.OBSTACLE
    if look.composer.empty:
        return Sight.EMPTY
    if not (attempt and pasted):
        return Sight.DRAFT
    text, scrolled = look.composer.text.strip(), look.composer.scrolled
    shown, ours = skeleton(text), skeleton("".join(attempt.pieces[:pasted]))
    if (shown == ours or (scrolled and ours.endswith(shown))) and skeleton(text[-1:]):
        return Sight.MISSED if before_key and _missed(before_key, look) else Sight.OURS
    if skeleton(attempt.pieces[pasted - 1]) in shown or attempt.token in shown:
        return Sight.MIXED
    if shown and (ours.startswith(shown) or (scrolled and shown in ours)):
        return Sight.PARTIAL
    return Sight.DRAFT


def _missed(before: Look, now: Look) -> bool:
    """Whether a submit key, pressed after the look `before`, can no longer submit the text that shows `now`.

    Text that merely stays proves nothing: a stalled agent may yet read the key.
    """
    assert now.profile and now.composer
    keys = now.profile.input
    became_newline = keys.pause > 0 and now.composer != before.composer and now.composer.text.endswith("\n")
    turn_ended = before.busy and keys.submit_key(busy=now.busy) != keys.submit_key(busy=True)
    return became_newline or turn_ended


def echoed(look: Look, attempt: Attempt) -> bool:
    """Whether the agent shows the attempt as submitted. Its token has never been on screen before."""
    if look.state is State.UNKNOWN or (look.composer and look.composer.scrolled):
        return False
    in_composer = look.composer is not None and attempt.token in skeleton(look.composer.text)
    return not in_composer and attempt.token in "".join(look.screen.split())


def why(look: Look, to: Address, agent: str | None) -> Reason:
    """The reason for holding or refusing a message after this look."""
    if reason := absence(look, to, agent):
        return reason
    if look.state is State.UNKNOWN:
        return Reason.UNKNOWN_SCREEN
    return Reason.QUEUED if look.state in (State.IDLE, State.BUSY) else Reason(look.state)


def absence(look: Look, to: Address, agent: str | None = None) -> Reason | None:
    """Why the agent that was meant is not in the pane, if it is not."""
    if look.pane is None or look.state is State.DEAD or not to.is_at(look.pane):
        return Reason.TARGET_UNAVAILABLE
    if look.profile is None or agent not in (None, look.profile.name):
        return Reason.TARGET_NOT_AGENT
    return None
