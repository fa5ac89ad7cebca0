"""The prompts of a review, filled in. Their wording is in `presets/review/prompts.toml`."""

import hashlib
from collections.abc import Sequence
from functools import cache

import msgspec

from mozyo_bridge.core.change import Change
from mozyo_bridge.core.debate import ROUNDS, Debate, State
from mozyo_bridge.core.matching import Finding
from mozyo_bridge.core.review_plan import Assignment
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host import files, paths


class Prompts:
    def __init__(self, change: Change, parts: Sequence[str], language: str) -> None:
        description = _data(f"{change.title}\n\n{change.description}")
        self._contexts = [
            _fill("context", language=language, description=description, diff=_data(part)) for part in parts
        ]

    def review(self, assignment: Assignment, part: int) -> str:
        return _fill(
            "review",
            reviewer=assignment.name,
            part=part + 1,
            parts=len(self._contexts),
            viewpoints="\n".join(f"- {viewpoint}" for viewpoint in assignment.viewpoints),
            context=self._contexts[part],
        )

    def debate(self, finding: Finding, debate: Debate, neighbours: Sequence[Finding]) -> str:
        """No agent remembers an earlier turn, so each is given everything."""
        return _fill(
            "defend" if debate.state is State.CHALLENGED else "judge",
            id=finding.id,
            place=one_line(f"{finding.claim.file}:{finding.claim.line}"),
            round=debate.round,
            rounds=ROUNDS,
            side=debate.speaker,
            finding=_json(finding.claim),
            history=_json(debate.turns),
            neighbours=_json({neighbour.id: neighbour.claim for neighbour in neighbours}),
            context=self._contexts[finding.part],
        )


def again(fault: str) -> str:
    return _fill("again", fault=one_line(fault))


def _json(value: object) -> str:
    return _data(msgspec.json.encode(value).decode())


def _data(text: str) -> str:
    """The tag is the text's own hash: the same in every run, and the text cannot hold it."""
    tag = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    return f"BEGIN DATA {tag}\n{text}\nEND DATA {tag}"


def _fill(name: str, /, **values: object) -> str:
    return _templates()[name].format(**values)


@cache
def _templates() -> dict[str, str]:
    return files.read_toml(paths.PRESETS / "review" / "prompts.toml")
