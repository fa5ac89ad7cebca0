"""The delivery record: an outcome in Markdown, for pasting into the ticket."""

from mozyo_bridge.core.message import Outcome, Reason, Status, explain
from mozyo_bridge.core.text import one_line

_TITLES = {
    Status.SENT: "sent",
    Status.PENDING_INPUT: "pending input",
    Status.DEFERRED: "deferred ({reason})",
    Status.BLOCKED: "not delivered ({reason})",
    Status.UNCERTAIN: "uncertain ({reason})",
}
_ACCOUNTS = {
    Status.SENT: "The text was pasted and the submit key pressed once.",
    Status.PENDING_INPUT: "The text was pasted and left unsubmitted.",
    Status.DEFERRED: "Stored as message {id}, and not yet submitted: {cause}.",
    Status.BLOCKED: "Nothing was submitted, and any text that was pasted is rolled back.",
    Status.UNCERTAIN: "The submit key was pressed once, and the text was not seen to leave the composer.",
}


def render(outcome: Outcome, command: str | None = None) -> str:
    unobserved = outcome.reason is Reason.QUEUE_ENTER
    title = _TITLES[outcome.status].format(reason=outcome.reason)
    if outcome.status is Status.SENT and outcome.mode == "queue-enter":
        title += f" (queue-enter, marker {'unobserved' if unobserved else 'observed'})"
    lines = [
        f"Delivery result — {title}",
        "",
        f"- Receiver: {_code(outcome.receiver)}",
        f"- Source: {_code(outcome.source)}",
        f"- Kind: {_code(outcome.kind)}",
        f"- Mode: {_code(outcome.mode)}",
        f"- Target pane: {_code(outcome.target)}",
        f"- Notification marker: {_code(outcome.notification_marker)}",
        f"- Durable anchor: {outcome.anchor.pointer if outcome.anchor else '—'}",
        f"- Status: `{outcome.status}` (reason: `{outcome.reason}`)",
        f"- Outcome: {_ACCOUNTS[outcome.status].format(id=outcome.id, cause=explain(outcome.reason))}",
        f"- Next action owner: `{outcome.next_action_owner}` — {one_line(outcome.next_action)}",
    ]
    if outcome.verified:
        lines.append("- Verified: The tracker confirmed the anchor.")
    if outcome.duplicate:
        lines.append(f"- Repeat: Nothing new was sent. This is the outcome of message {outcome.id}.")
    if command:
        lines.append(f"- Command: {_code(command)}")
    if unobserved:
        lines.append("- Operator note: If the receiver does not pick it up, send again in standard mode.")
    if outcome.status is Status.SENT or outcome.reason is Reason.MARKER_TIMEOUT:
        lines += ["", "Receiver-side contract: the ticket is the authority. Read the anchor before acting."]
    return "\n".join(lines)


def _code(value: str | None) -> str:
    text, fence = one_line(value or "—"), "`"
    while fence in text:
        fence += "`"
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"
