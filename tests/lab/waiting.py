"""Waiting for a condition, with a deadline."""

import time

TIMEOUT = 20


def wait_until(condition, timeout=TIMEOUT, explain=None):
    """Return the first true value of `condition()`. On a timeout, `explain()` words the error."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"after {timeout} s: {explain() if explain else f'{condition} is false'}")
        time.sleep(0.02)
    return value
