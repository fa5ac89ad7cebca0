"""What the receivers got, held against what the senders were told."""

import re
from collections import Counter

from bench.person import THEIRS

_KEY = re.compile(r"<(\d+)\.(\d+)>")
_WHOLE = re.compile(r"\[mozyo-bridge [^]]+\] (.*) \[mozyo-\w{6}\]", re.DOTALL)


def text(key, chance):
    """Mostly a line; now and then several, or enough to go in pieces."""
    lines = chance.choices([1, 3, 12], [90, 8, 2])[0]
    return f"<{key}> " + "\n".join(f"step {n} of {key} is ready for review" for n in range(lines))


def keys(prompt):
    return _KEY.findall(prompt)


def faults(texts, statuses, inboxes, typed):
    """The cases of each fault. `texts` and `statuses` are by key, and an inbox is a list of prompts."""
    found = {name: [] for name in ("merged with a draft", "merged with a message", "garbled", "out of order")}
    arrived, letters = Counter(), Counter()
    for prompts in inboxes:
        latest = {}
        for prompt in prompts:
            letters.update(THEIRS.findall(prompt))
            numbers = keys(prompt)
            named = [".".join(pair) for pair in numbers]
            arrived.update(named)
            if flaw := _flaw(prompt, [texts.get(key) for key in named]):
                found[flaw].append(prompt)
            for sender, number in numbers:
                if int(number) < latest.get(sender, 0):
                    found["out of order"].append(prompt)
                latest[sender] = int(number)
    return found | {
        "lost while reported sent": [
            key for key in texts if statuses.get(key) == "sent" and not arrived[key]
        ],
        "arrived while reported blocked": [key for key in arrived if statuses.get(key) == "blocked"],
        "doubled": [key for key, times in arrived.items() if times > 1],
        "never ended": [key for key in texts if statuses.get(key) == "deferred"],
        "typed characters lost": list((typed - letters).elements()),
    }


def _flaw(prompt, texts):
    if THEIRS.search(prompt):
        return "merged with a draft" if THEIRS.sub("", prompt).strip() else None
    if len(texts) > 1:
        return "merged with a message"
    whole = _WHOLE.fullmatch(prompt)
    return None if whole and [whole[1]] == texts else "garbled"
