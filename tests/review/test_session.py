import json
import os
import re
import shutil
import stat

import pytest
import trio
from msgspec.structs import replace

from mozyo_bridge.core.change import Change, FileDiff
from mozyo_bridge.core.review_plan import plan
from mozyo_bridge.host.headless import NoAnswer
from mozyo_bridge.host.paths import Home
from mozyo_bridge.review.answers import AT_ONCE
from mozyo_bridge.review.report import as_json
from mozyo_bridge.review.session import review


def claim(line, title="bug", file="a.py", severity="warning"):
    return {"severity": severity, "file": file, "line": line, "title": title, "detail": f"about {title}"}


def verdict(word, line=1, **more):
    return {"verdict": word, "evidence": {"file": "a.py", "line": line, "reason": f"why {word}"}, **more}


class Models:
    """Each answer takes a second. `script` lists the answers by agent, for reviews, or by finding."""

    def __init__(self, claude=(), codex=(), script=None):
        self.script = {"claude": [{"findings": claude}], "codex": [{"findings": codex}], **(script or {})}
        self.prompts = []

    async def __call__(self, agent, prompt, folder, **options):
        self.prompts.append(prompt)
        await trio.sleep(1)
        about = re.match(r"Question: \w+\nFinding: (\S+)", prompt)
        answer = self.script.get(about[1] if about else agent.name, [verdict("AGREE")]).pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, str) else json.dumps(answer)


@pytest.fixture
def change(tmp_path):
    (folder := tmp_path / "code").mkdir()
    (folder / "a.py").write_text("code\n" * 50)
    files = [
        FileDiff("a.py", "modified", False, "+the patch\n", 1),
        FileDiff("old.py", "deleted", False, "-a\n-b\n", 2),
    ]
    return Change("The title", "The text", "base", "head", tmp_path, folder, files)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def run(change, home):
    return lambda models, change=change, **options: review(
        change, plan(change), home=home, ask=models, **options
    )


def agreed(result):
    return [(one["line"], one["agreement"]) for one in as_json(result)["findings"]]


async def test_every_ending_in_one_review(run, autojump_clock):
    models = Models(
        [claim(1), claim(10), claim(30, severity="critical")],
        [claim(1), claim(20), claim(40)],
        {
            "codex#2": [verdict("DISAGREE"), verdict("ARGUE"), verdict("AGREE")],
            "claude#3": [verdict("DISAGREE"), verdict("ARGUE"), verdict("DISAGREE")],
            "codex#3": [verdict("DISAGREE"), verdict("WITHDRAW")],
        },
    )
    result = await run(models)
    assert agreed(result) == [(1, "both"), (10, "claude_then_codex"), (20, "codex_then_claude")]
    assert [case.lead.id for case in result.unresolved + result.withdrawn] == ["claude#3", "codex#3"]
    assert (result.complete, result.reaches("warning"), result.reaches("critical")) == (True, True, False)
    for words in ("The title", "The text", "+the patch", "about bug", "why DISAGREE", "why ARGUE"):
        assert words in models.prompts[-1]


async def test_other_words_nearby_are_one_finding_and_two_problems_on_a_line_are_two(run, autojump_clock):
    script = {"claude#1": [verdict("AGREE", same_as="codex#1")]}
    result = await run(
        Models([claim(5, "leak"), claim(9, "race")], [claim(7, "never closed"), claim(9, "typo")], script)
    )
    assert agreed(result) == [(5, "both"), (9, "claude_then_codex"), (9, "codex_then_claude")]
    assert as_json(result)["findings"][0]["also"][0]["title"] == "never closed"


async def test_a_place_must_exist(run, autojump_clock, change):
    (change.root / "outside").write_text("text\n")
    real = [
        claim(50, file="./a.py"),
        claim(2, file=f"{change.folder}/a.py"),
        claim(3, file="b/a.py"),
        claim(2, file="old.py"),
    ]
    unreal = [claim(0), claim(51), claim(3, file="old.py")]
    unreal += [
        claim(1, file=file)
        for file in ("no.py", "../outside", f"{change.root}/outside", "", "..", "\0", "x" * 999)
    ]
    result = await run(Models(real + unreal))
    assert [case.lead.claim.file for case in result.findings] == ["a.py", "a.py", "a.py", "old.py"]
    assert len(result.dropped) == len(unreal)


@pytest.mark.parametrize(
    "nonsense",
    [
        "Looks good!",
        NoAnswer("codex", "empty"),
        {"verdict": "AGREE"},
        {"verdict": "AGREE", "evidence": {"file": "a.py", "line": 1, "reason": " "}},
        verdict("ARGUE"),
        verdict("AGREE", line=51),
        verdict("AGREE", same_as="codex#7"),
    ],
)
async def test_nonsense_is_asked_once_more_and_is_never_agreement(run, autojump_clock, nonsense):
    models = Models(
        [claim(1), claim(2)], [], {"claude#1": [nonsense, verdict("AGREE")], "claude#2": [nonsense] * 2}
    )
    result = await run(models)
    assert agreed(result) == [(1, "claude_then_codex")]
    assert [one["reason"] for one in as_json(result)["unresolved"]] == ["failed"]
    assert not result.complete and "unusable answer twice" in result.problems[0]


async def test_resuming_asks_only_what_is_missing_even_in_another_folder(run, autojump_clock, change):
    ours = [claim(1, file=f"{change.folder}/a.py"), claim(2)]
    first = await run(Models(ours, script={"codex": [NoAnswer("codex", "timeout", "9")]}))
    assert (first.complete, first.findings, len(first.unresolved)) == (False, [], 2)
    assert "codex did not answer within 9 s" in first.problems[0]

    moved = replace(change, folder=shutil.move(change.folder, change.root / "elsewhere"))
    second, third = Models(script={"claude#2": [NoAnswer("codex", "failed")]}), Models()
    assert not (await run(second, moved, resume=True)).complete
    result = await run(third, moved, resume=True)
    assert (len(second.prompts), len(third.prompts), result.complete, len(result.findings)) == (3, 1, True, 2)


async def test_answers_outlive_a_cancellation_and_serve_only_a_resumed_run_of_the_same_code(
    run, autojump_clock, change
):
    with trio.move_on_after(1.5):
        await run(Models([claim(1)]))
    assert (await run(Models(), resume=True)).findings
    assert not (await run(Models(), replace(change, head="other"), resume=True)).findings
    assert not (await run(Models())).findings


async def test_kept_answers_are_private_expire_and_may_be_damaged(run, autojump_clock, home):
    await run(Models())
    store = home.state / "reviews"
    assert stat.S_IMODE(store.stat().st_mode) == 0o700
    old, damaged = store.iterdir()
    os.utime(old, (0, 0))
    damaged.write_text("{")
    assert (await run(models := Models(), resume=True)).complete
    assert len(models.prompts) == 2


@pytest.mark.parametrize(("count", "seconds"), [(1, 2), (20, 2), (AT_ONCE + 1, 3)])
async def test_debates_run_together_up_to_a_limit(run, autojump_clock, count, seconds):
    start = trio.current_time()
    result = await run(Models([claim(line + 1) for line in range(count)]))
    assert (len(result.findings), trio.current_time() - start) == (count, seconds)
