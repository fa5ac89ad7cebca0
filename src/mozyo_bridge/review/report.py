"""A review's result, for people and for programs. The report's words are in `presets/review/words.toml`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.findings import OTHER, SEVERITIES, Claim, Evidence
from mozyo_bridge.core.matching import Case, Finding
from mozyo_bridge.core.text import defuse, fold
from mozyo_bridge.core.verdict import Result
from mozyo_bridge.host import files, paths

_CODE = re.compile(r"((?<!`)`[^`]+`(?!`))")
# The last two would start a bare link, which could swallow the backtick that opens a code span.
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]|:(?=//)|(?<=www)\.", re.IGNORECASE)


@cache
def words(lang: str) -> dict[str, str]:
    languages: dict[str, dict[str, str]] = files.read_toml(paths.PRESETS / "review" / "words.toml")
    if fold(lang) not in languages:
        raise MozyoError(f"a review cannot be written in {lang!r}; choose {' or '.join(languages)}")
    return languages[fold(lang)]


def as_json(result: Result) -> dict[str, Any]:
    sections = _sections(result)
    unresolved = sections.pop("unresolved")
    return {
        "title": result.title,
        "complete": result.complete,
        "problems": list(result.problems),
        "findings": [
            {"id": name, **_case(case), "agreement": _agreement(case)}
            for section in sections.values()
            for name, case in section.items()
        ],
        "unresolved": [
            {"id": name, **_case(case), "reason": case.debate.state.value}
            for name, case in unresolved.items()
        ],
        "withdrawn": [_case(case) for case in result.withdrawn],
        "dropped": [_finding(finding) for finding in result.dropped],
        "skipped": list(result.skipped),
    }


def _case(case: Case) -> dict[str, Any]:
    return {
        **_finding(case.lead),
        "also": [_finding(finding) for finding in case.findings[1:]],
        "debate": [msgspec.to_builtins(turn) for turn in case.debate.turns],
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {**msgspec.structs.asdict(finding.claim), "proposer": finding.side}


def _agreement(case: Case) -> str:
    return "both" if case.by_both else f"{case.lead.side}_then_{OTHER[case.lead.side]}"


def _sections(result: Result) -> dict[str, dict[str, Case]]:
    """The cases of each section, by their ids: C-1, W-1, I-1, X-1."""

    def numbered(letter: str, cases: list[Case]) -> dict[str, Case]:
        return {f"{letter}-{number}": case for number, case in enumerate(cases, 1)}

    sections: dict[str, dict[str, Case]] = {
        severity: numbered(
            severity[0].upper(), [case for case in result.findings if case.lead.claim.severity == severity]
        )
        for severity in SEVERITIES
    }
    return {**sections, "unresolved": numbered("X", result.unresolved)}


def markdown(result: Result, lang: str = "en") -> str:
    return "\n\n".join(_blocks(result, words(lang))) + "\n"


def _blocks(result: Result, say: dict[str, str]) -> Iterator[str]:
    sections = _sections(result)
    yield f"# {say['heading']}: {_text(result.title)}"
    if not result.complete:
        yield say["incomplete"]
        yield _list(result.problems)
    if not result.parts:
        yield say["nothing"]
    elif result.complete or result.cases:  # a row of zeros would look like a clean review
        counts = {name: len(section) for name, section in sections.items()}
        yield say["summary"].format(**counts, withdrawn=len(result.withdrawn))
    for heading, section in sections.items():
        if section:
            yield f"## {say[heading]}"
        for name, case in section.items():
            yield f"### {name}: {_text(case.lead.claim.title)}"
            facts = _agreed(case, say) if case.agreed else _unresolved(case, say)
            yield "\n".join(f"- **{label}:** {fact}" for label, fact in facts)
    if result.dropped:
        yield f"## {say['dropped']}"
        yield "\n".join(
            f"- {one.side.title()}, {_place(one.claim)}: {_text(one.claim.title)}" for one in result.dropped
        )
    if result.skipped:
        yield f"## {say['skipped']}"
        yield _list(result.skipped)


def _agreed(case: Case, say: dict[str, str]) -> Iterator[tuple[str, str]]:
    lead = case.lead.claim
    yield say["place"], _place(lead)
    yield say["content"], _text(lead.detail)
    for other in case.findings[1:]:
        if (claim := other.claim) != lead:
            yield (
                say["also"],
                f"{other.side.title()}, {_place(claim)}: {_text(claim.title)} — {_text(claim.detail)}",
            )
    yield say["agreement"], say[_agreement(case)]
    if not case.by_both and (evidence := case.debate.turns[-1].evidence):
        yield say["evidence"], _evidence(evidence)


def _unresolved(case: Case, say: dict[str, str]) -> Iterator[tuple[str, str]]:
    claim = case.lead.claim
    yield say["place"], _place(claim)
    yield say["proposer"], case.lead.side.title()
    yield say["claim"], f"{say[claim.severity]}: {_text(claim.detail)}"
    for turn in case.debate.turns:
        if turn.evidence:
            yield say[turn.move].format(side=turn.side.title()), _evidence(turn.evidence)
    yield say["reason"], say[case.debate.state]


def _evidence(evidence: Evidence) -> str:
    return f"{_place(evidence)}: {_text(evidence.reason)}"


def _place(place: Claim | Evidence) -> str:
    return _text(f"`{place.file}:{place.line}`")


def _list(lines: tuple[str, ...]) -> str:
    # At the start of an item, even a dash or a number is markup.
    return "\n".join("- " + re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _text(line)) for line in lines)


def _text(foreign: str) -> str:
    """Someone else's words as one line that only reads: no markup but code spans, and no mention."""
    pieces = _CODE.split(" ".join(defuse(foreign).split()))
    # GitHub looks for mentions after it has undone the escapes, so a zero-width space must part the name.
    pieces[::2] = [_MARKUP.sub(r"\\\g<0>", prose).replace("@", "@\u200b") for prose in pieces[::2]]
    return "".join(pieces)
