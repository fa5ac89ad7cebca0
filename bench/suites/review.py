"""`mozyo review` until it exits, with shell scripts that take a fixed time per answer in place of the agents.

Overhead is the whole run with scripts that answer at once. In a dispute, only Claude has findings, and
neither side yields, so each finding goes through every round.
"""

import json
import time

from lab import World

ANSWER_SECONDS = 1
AGENT = """#!/bin/sh
read -r _ question
sleep {delay}
cat "$0.$question"
"""


def run(report, quick):
    with World() as world:
        world.run(
            "git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "--allow-empty", "-mx"
        )
        change(world, files=100, lines=200)
        for _ in range(2 if quick else 5):
            report.time("20,000 lines", review(world, findings=0, delay=0))
        overhead = sorted(report.series["20,000 lines"])
        report.figure("overhead on 20,000 lines, s", overhead[len(overhead) // 2] / 1000, at_most=1)
        change(world, files=20, lines=20)
        for _ in range(1 if quick else 2):
            for findings in (1, 20):
                report.time(f"{findings} disputed", review(world, findings, ANSWER_SECONDS))
        report.ratio("20 disputed / 1 disputed", "20 disputed", "1 disputed", at_most=2)


def change(world, files, lines):
    for old in world.project.glob("*.py"):
        old.unlink()
    for number in range(files):
        text = "".join(f"value_{number}_{line} = compute({line}, 'some argument')\n" for line in range(lines))
        (world.project / f"m{number}.py").write_text(text)


def review(world, findings, delay):
    claims = [
        {"severity": "warning", "file": f"m{n}.py", "line": 1, "title": f"Fault {n}", "detail": "It fails."}
        for n in range(findings)
    ]
    evidence = {"file": "m0.py", "line": 1, "reason": "The call shows it."}
    for agent, found in (("claude", claims), ("codex", [])):
        (world.bin / agent).write_text(AGENT.format(delay=delay))
        (world.bin / agent).chmod(0o755)
        answers = {
            "review": {"findings": found},
            "judge": {"verdict": "DISAGREE", "evidence": evidence, "same_as": None},
            "defend": {"verdict": "ARGUE", "evidence": evidence},
        }
        for question, answer in answers.items():
            event = {"type": "result", "structured_output": answer}
            (world.bin / f"{agent}.{question}").write_text(json.dumps(event))
    started = time.monotonic()
    done = world.mozyo("review", "--json")
    seconds = time.monotonic() - started
    done.check_returncode()
    assert len(json.loads(done.stdout)["unresolved"]) == findings
    return seconds
