"""Messages, and what became of them."""

import os
from enum import StrEnum
from typing import Literal

from msgspec import Struct

from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.pane import Pane

Mode = Literal["standard", "pending", "queue-enter"]
Owner = Literal["receiver", "sender", "operator"]


class Status(StrEnum):
    SENT = "sent"
    DEFERRED = "deferred"
    PENDING_INPUT = "pending_input"
    BLOCKED = "blocked"
    UNCERTAIN = "uncertain"


class Reason(StrEnum):
    OK = "ok"
    QUEUE_ENTER = "queue_enter"
    DRAFT = "draft"
    DIALOG = "dialog"
    OVERLAY = "overlay"
    SHELL_MODE = "shell_mode"
    STARTING = "starting"
    RATE_LIMITED = "rate_limited"
    INPUT_OFF = "input_off"
    TOO_SMALL = "too_small"
    QUEUED = "queued"
    RECOVERING = "recovering"
    UNKNOWN_SCREEN = "unknown_screen"
    MARKER_TIMEOUT = "marker_timeout"
    TARGET_UNAVAILABLE = "target_unavailable"
    TARGET_NOT_AGENT = "target_not_agent"
    INVALID_ARGS = "invalid_args"
    INVALID_ANCHOR = "invalid_anchor"
    TRACKER_UNAVAILABLE = "tracker_unavailable"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    UNCONFIRMED = "unconfirmed"


# For each reason: what is the matter, and what to do if it stopped the message for good.
_FIX = "Fix the arguments and send again."
_LATER = "Send again when that has ended."
_EXPLAINED = {
    Reason.DRAFT: ("someone's draft is in the receiver's composer", _LATER),
    Reason.DIALOG: ("the receiver shows a dialog", _LATER),
    Reason.OVERLAY: ("a view covers the receiver's composer", _LATER),
    Reason.SHELL_MODE: ("the receiver is in shell mode", _LATER),
    Reason.STARTING: ("the receiver is still starting", _LATER),
    Reason.RATE_LIMITED: ("the receiver has hit its usage limit", _LATER),
    Reason.INPUT_OFF: ("input to the pane is turned off (`select-pane -d`)", _LATER),
    Reason.TOO_SMALL: ("the pane is too low for the receiver's composer to be seen; enlarge it", _LATER),
    Reason.RECOVERING: ("the receiver is down, and its team has yet to start it again", _LATER),
    Reason.QUEUED: ("the pane is taken up by other input", _LATER),
    Reason.UNKNOWN_SCREEN: (
        "the receiver's screen is not one that its profile describes",
        "Look at it with `mozyo log {id}`, bring the agent back to its prompt and send again.",
    ),
    Reason.MARKER_TIMEOUT: (
        "the text did not show in the receiver's composer in time",
        "Note the failed notification and its command in the ticket, check the pane and send again.",
    ),
    Reason.TARGET_UNAVAILABLE: (
        "the receiver's pane is gone or dead",
        "Start the agent with `mozyo`, or name its window with `mozyo init`, and send again.",
    ),
    Reason.TARGET_NOT_AGENT: (
        "the pane does not run the agent",
        "Check it with `mozyo status`. For an agent behind ssh or a container, use --force.",
    ),
    Reason.INVALID_ARGS: ("the arguments do not fit together", _FIX),
    Reason.INVALID_ANCHOR: ("the anchor is not valid", _FIX),
    Reason.TRACKER_UNAVAILABLE: ("the tracker cannot be asked", "Send again, or add --no-verify."),
    Reason.INTERRUPTED: ("the sender was interrupted", "Send again."),
    Reason.CANCELLED: ("it was withdrawn with `mozyo outbox cancel`", "Send again if it is still wanted."),
    Reason.EXPIRED: ("it was held for a day", "Look at the receiver's pane, then send again."),
}


class Options(Struct, frozen=True, omit_defaults=True):
    mode: Mode = "standard"
    force: bool = False
    """Trust the screen when the process is not a known agent. A shell is still refused."""
    defer: bool = True
    wait: bool = False
    key: str | None = None
    landing_timeout: float = 5.0
    submit_delay: float = 0.0

    def __post_init__(self) -> None:
        if not (self.landing_timeout <= 3600 and self.submit_delay <= 3600):
            raise MozyoError("--landing-timeout and --submit-delay are in seconds, at most 3600")


class Label(Struct, frozen=True, omit_defaults=True):
    """What a message is about; known before its pane is."""

    receiver: str
    kind: str | None = None
    source: str | None = None
    anchor: Anchor | None = None
    marker: str | None = None
    verified: bool | None = None
    noted: bool = False
    """The anchor's entry was written for this message."""


class Receipt(Struct, frozen=True):
    """A wish to have the delivery record posted to the ticket. It holds no address and no token."""

    site: str
    folder: str
    command: str | None = None


class Address(Struct, frozen=True):
    """A pane id alone could come to mean another server's pane, or another program."""

    socket: str
    server: str
    pane: str
    pid: int
    session: str
    name: str
    team: str = ""
    """Set for a team's member, whose messages wait if it dies and follow it to its next pane."""

    @classmethod
    def of(cls, pane: Pane) -> "Address":
        return cls(
            pane.socket, pane.server, pane.id, pane.pid, pane.session, pane.name, pane.member and pane.repo
        )

    def is_at(self, pane: Pane) -> bool:
        return (self.server, self.pane, self.pid) == (pane.server, pane.id, pane.pid)


class Message(Struct, frozen=True):
    id: str
    created: float
    label: Label
    options: Options
    sender: Address | None
    to: Address | None
    text: str = ""
    agent: str | None = None
    """The profile of the agent that was meant."""
    receipt: Receipt | None = None


class Outcome(Struct, frozen=True, omit_defaults=True):
    id: str
    status: Status
    reason: Reason
    receiver: str
    target: str | None
    mode: Mode
    kind: str | None
    source: str | None
    anchor: Anchor | None
    notification_marker: str | None
    next_action: str
    next_action_owner: Owner
    timings_ms: dict[str, float]
    duplicate: bool = False
    """True when `key` matched an earlier message, whose outcome this is."""
    verified: bool | None = None
    """For a handoff: whether the tracker confirmed the anchor."""
    recorded: bool | None = None
    """With `record`: whether the delivery record is in the ticket yet."""


def new_id() -> str:
    return os.urandom(5).hex()


def explain(reason: Reason) -> str:
    return _EXPLAINED[reason][0] if reason in _EXPLAINED else reason


def conclude(
    message: Message, status: Status, reason: Reason, timings: dict[str, float], detail: str | None = None
) -> Outcome:
    """The outcome as callers see it. `detail` replaces the stock account of a refusal."""
    label = message.label
    owner: Owner = "operator"
    match status:
        case Status.SENT:
            owner, action = "receiver", "Read the anchor, then act." if label.anchor else "Read the message."
        case Status.PENDING_INPUT:
            action = "Look at the receiver's prompt, then submit or clear the text."
        case Status.DEFERRED:
            action = f"Do not resend. Held because {explain(reason)}; it goes out when that ends."
        case Status.UNCERTAIN:
            action = "It may have been submitted. Look at the receiver's pane before sending again."
        case Status.BLOCKED:
            cause, remedy = _EXPLAINED[reason]
            account = f"{detail}." if detail else f"{cause}. {remedy.format(id=message.id)}"
            owner, action = "sender", f"Not sent: {account}"
            if label.noted and label.anchor:
                action += f" The note is saved: resend with {label.anchor.flags} in place of it."
    typed = status not in (Status.BLOCKED, Status.DEFERRED) or reason is Reason.MARKER_TIMEOUT
    return Outcome(
        id=message.id,
        status=status,
        reason=reason,
        receiver=label.receiver,
        target=message.to.pane if message.to else None,
        mode=message.options.mode,
        kind=label.kind,
        source=label.source,
        anchor=label.anchor,
        notification_marker=label.marker if typed else None,
        next_action=action,
        next_action_owner=owner,
        timings_ms=timings,
        verified=label.verified,
        recorded=False if message.receipt else None,
    )
