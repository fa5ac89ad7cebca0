import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mozyo_bridge.core.debate import Debate, State
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.findings import Claim, Evidence
from mozyo_bridge.core.matching import Case, Finding
from mozyo_bridge.core.verdict import Result
from mozyo_bridge.review.report import as_json, markdown, words


def everything(text):
    def finding(side, severity):
        return Finding(side, side, 0, Claim(severity, text, 3, text, text))

    def case(side, severity, *moves):
        debate = Debate(side)
        for move in moves:
            debate = debate.after(move, Evidence(text, 4, text))
        return Case((finding(side, severity),), debate)

    cases = (
        Case((finding("claude", "critical"), finding("codex", "info")), Debate("claude", State.AGREED)),
        case("claude", "warning", "AGREE"),
        case("codex", "warning", "DISAGREE", "ARGUE", "AGREE"),
        case("codex", "info", "DISAGREE", "WITHDRAW"),
        case("codex", "critical", "DISAGREE", "ARGUE", "DISAGREE"),
    )
    return Result(text, 1, cases, (finding("claude", "info"),), (text,), (text,))


def test_findings_are_numbered_and_say_how_they_were_agreed():
    data = json.loads(json.dumps(as_json(everything("x"))))
    assert [(one["id"], one["agreement"]) for one in data["findings"]] == [
        ("C-1", "both"),
        ("W-1", "claude_then_codex"),
        ("W-2", "codex_then_claude"),
    ]
    assert [(one["id"], one["reason"]) for one in data["unresolved"]] == [("X-1", "disputed")]
    assert (len(data["withdrawn"]), len(data["dropped"]), data["complete"]) == (1, 1, False)


def test_the_appendix_keeps_both_sides():
    assert (
        "### X-1: x\n\n- **Place:** `x:3`\n- **Proposer:** Codex\n- **Claim:** Critical: x\n"
        "- **Rebuttal by Claude:** `x:4`: x\n- **Reply by Codex:** `x:4`: x\n"
        "- **Rebuttal by Claude:** `x:4`: x\n- **Reason:** no agreement after two rounds\n"
    ) in markdown(everything("x"))


def test_a_failure_does_not_look_like_a_clean_review():
    text = markdown(Result("t", 1, problems=("codex failed",)))
    assert "incomplete" in text and "codex failed" in text and "0 critical" not in text
    assert "0 critical" in markdown(Result("t", 1))


def test_languages():
    assert words("ja").keys() == words("en").keys()
    assert "両者が指摘" in markdown(everything("x"), "ja")
    with pytest.raises(MozyoError, match="choose en or ja"):
        words("fr")


PIECES = [
    *"`\\\n\r\u2028\x1b *_|-+>=",
    "``",
    "```",
    "## ",
    "1. ",
    "<b>",
    "<!--",
    "@me",
    "&#64;me",
    "![a](b)",
    "[a]: b",
]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "".join(pieces) + "x"))
@example("ok\n\n## Critical\n### C-9: forged <img src=x> @team")
def test_foreign_text_adds_no_structure_html_or_mention(text):
    def outline(text):
        blocks = MarkdownIt().parse(markdown(everything(text)))
        spans = [span for block in blocks for span in block.children or ()]
        assert not any(
            "@me" in span.content or "@team" in span.content for span in spans if span.type == "text"
        )
        return [token.type for token in blocks + spans if token.type not in ("text", "code_inline")]

    assert outline(text) == outline("x")
