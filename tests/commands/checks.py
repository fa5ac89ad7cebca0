"""What every command's result looks like."""

import json


def output(done):
    """What a command printed, given that it succeeded without a complaint."""
    assert (done.returncode, done.stderr) == (0, ""), done
    return done.stdout


def refusal(done):
    """The one line of a refusal."""
    assert done.returncode == 2, done
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1, done
    return done.stderr


def rows(text):
    return [line.split("\t") for line in text.splitlines()]


def records(text):
    return [json.loads(line) for line in text.splitlines()]
