"""What the suites send. Each message has a serial number by which its arrival is recognised."""

import itertools

_serials = itertools.count(70_000_001)


def serial():
    return str(next(_serials))


def text(number):
    """About 260 characters, like a notification."""
    return (
        f"[bench:handoff:source=redmine:issue=120:journal={number}:kind=review_request] The parser change is "
        "ready for review. The ticket is the record of what was asked and of what was done, so read it "
        "before you do anything else, then answer there with your findings."
    )


def notify(receiver, number):
    """The arguments with which `mozyo` sends its own notification."""
    return f"notify-{receiver}", "--issue", "120", "--journal", number, "--record-format", "json"
