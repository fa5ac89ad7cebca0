"""The recovery table.

Each look at a member is reduced to a `Condition`. The table says what the supervisor does once that
has lasted a while, and what `mozyo team recover` does. Silence is no condition: a member that is
busy or idle is well, however long it stays so.
"""

from enum import Enum, StrEnum, auto
from typing import NamedTuple

from mozyo_bridge.core.profile import State
from mozyo_bridge.core.screen import Look
from mozyo_bridge.core.team import Member, MemberState

CLEAR_BELOW = 10
BACKOFF = (0, 0.5, 1, 2, 4, 8)
"""The seconds before each attempt in a row. After the last, the supervisor gives up."""
LASTED = 30.0
"""An attempt that holds this long has worked, and the count starts again."""


class Condition(StrEnum):
    """The values complete a sentence that starts with the member's name."""

    WELL = "is well"
    ASKING = "waits for your answer"
    LIMITED = "has hit its usage limit, and waits for the reset"
    UNREADABLE = "shows no screen that its profile describes; look at its pane"
    CRAMPED = "is in a pane too low to be written to; enlarge it"
    SPENT = "has almost no context left"
    UNBRIEFED = "has yet to get its hand-over"
    DEAF = "has stopped reading its input"
    CRASHED = "crashed"
    EXITED = "was exited"
    GONE = "lost its pane"
    REPLACED = "runs as a process that the team has no record of"


class Action(Enum):
    NONE = auto()
    TELL = auto()  # the person, once
    CLEAR = auto()
    BRIEF = auto()
    RESTART = auto()
    LEAVE = auto()  # down, until a person starts it


class Row(NamedTuple):
    patience: float
    supervisor: Action
    by_hand: Action


# fmt: off
TABLE: dict[Condition, Row] = {
    #                         after  the supervisor  `team recover`
    Condition.WELL:       Row(0,     Action.NONE,    Action.NONE),
    Condition.ASKING:     Row(0,     Action.TELL,    Action.TELL),
    Condition.LIMITED:    Row(0,     Action.TELL,    Action.TELL),
    Condition.UNREADABLE: Row(30,    Action.TELL,    Action.TELL),
    Condition.CRAMPED:    Row(5,     Action.TELL,    Action.TELL),
    Condition.SPENT:      Row(0,     Action.CLEAR,   Action.CLEAR),
    Condition.UNBRIEFED:  Row(0,     Action.BRIEF,   Action.BRIEF),
    Condition.DEAF:       Row(20,    Action.RESTART, Action.RESTART),
    Condition.CRASHED:    Row(0,     Action.RESTART, Action.RESTART),
    Condition.EXITED:     Row(0,     Action.LEAVE,   Action.RESTART),
    Condition.REPLACED:   Row(1,     Action.RESTART, Action.RESTART),
    Condition.GONE:       Row(0,     Action.RESTART, Action.RESTART),
}
_SHOWN: dict[State, tuple[MemberState, Condition]] = {
    State.IDLE:         (MemberState.IDLE,         Condition.WELL),
    State.DRAFT:        (MemberState.IDLE,         Condition.WELL),
    State.BUSY:         (MemberState.BUSY,         Condition.WELL),
    State.DIALOG:       (MemberState.WAITING,      Condition.ASKING),
    State.OVERLAY:      (MemberState.WAITING,      Condition.WELL),
    State.SHELL_MODE:   (MemberState.WAITING,      Condition.WELL),
    State.INPUT_OFF:    (MemberState.WAITING,      Condition.WELL),
    State.TOO_SMALL:    (MemberState.WAITING,      Condition.CRAMPED),
    State.RATE_LIMITED: (MemberState.RATE_LIMITED, Condition.LIMITED),
    State.STARTING:     (MemberState.STARTING,     Condition.UNREADABLE),
    State.UNKNOWN:      (MemberState.UNKNOWN,      Condition.UNREADABLE),
    State.NOT_AGENT:    (MemberState.UNKNOWN,      Condition.UNREADABLE),
    State.DEAD:         (MemberState.DEAD,         Condition.CRASHED),
}
# fmt: on


def state(look: Look) -> MemberState:
    return MemberState.BUSY if look.busy else _SHOWN[look.state][0]


def condition(
    member: Member,
    look: Look,
    context_left: int | None,
    *,
    exit_status: int | None = None,
    ignored: bool = False,
) -> Condition:
    """`ignored`: text of ours that never showed still lies unread in the member's terminal."""
    if look.state is State.DEAD:
        return Condition.EXITED if exit_status == 0 else Condition.CRASHED
    if look.state in (State.IDLE, State.BUSY) and (ignored or member.handover):
        return Condition.DEAF if ignored else Condition.UNBRIEFED
    spent = context_left is not None and context_left < CLEAR_BELOW
    if spent and look.state is State.IDLE and look.profile and look.profile.conversations.clear:
        return Condition.SPENT
    return _SHOWN[look.state][1]


def attempts(member: Member, since: float) -> int:
    """How many attempts in a row have not lasted, given a condition that began at `since`."""
    return member.attempts if since < member.attempted + LASTED else 0


def action(member: Member, condition: Condition, since: float, now: float) -> Action:
    """What the supervisor does now about a condition that began at `since`."""
    patience, wanted, _ = TABLE[condition]
    if wanted in (Action.CLEAR, Action.RESTART):
        if (made := attempts(member, since)) < len(BACKOFF):
            patience += BACKOFF[made]
        else:
            wanted = Action.TELL if condition is Condition.SPENT else Action.LEAVE
    if member.down or now < since + patience or (wanted is Action.TELL and member.told == condition.name):
        return Action.NONE
    return wanted
