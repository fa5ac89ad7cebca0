import json
import re

import pytest

from mozyo_bridge.relay.issues import record_issue
from mozyo_bridge.relay.places import ARCHIVE
from mozyo_bridge.relay.records import add_note
from mozyo_bridge.relay.search import search


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("api", "ＡＰＩ"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("ISSUE-001", "slow"),
        ("idempotent", "Why"),
        ("bygone", "archived"),
    ],
)
def test_what_is_found(project, caller, query, shown):
    consult = {"text": "asked", "consult": {"question": "Why?", "response": "Make it idempotent."}}
    project.replace({"notes": ["ＡＰＩ ガイド", consult]})
    record_issue(caller, "slow")
    (project.root / ARCHIVE).write_text(json.dumps({"notes": [{"text": "Bygone"}]}))
    title, hit = search(caller, query).splitlines()
    assert ": 1 (" in title
    assert shown in hit


def test_results_follow_the_file(project, caller):
    for count in (1, 2):
        add_note(caller, "needle")
        assert f": {count} (" in search(caller, "needle")
    project.state_path.write_text(project.state_path.read_text().replace("needle", "thread", 1))
    assert ": 1 (" in search(caller, "needle")


def test_pages(project, caller):
    project.replace({"notes": [f"hit <{number}>" for number in range(25)]})
    first, second = search(caller, "hit"), search(caller, "hit", offset=20)
    assert "5 more: call again with offset=20" in first
    assert list(map(int, re.findall(r"<(\d+)>", first + second))) == list(range(25))[::-1]


def test_a_long_answer_is_shown_around_the_match(project, caller):
    project.replace({"notes": [{"consult": {"response": "㍿" * 9000 + "Needle" + "x" * 30_000}}] * 9})
    reply = search(caller, "needle")
    assert "㍿Needlex" in reply
    assert len(reply) < 20_000


def test_a_damaged_archive_is_reported(project, caller):
    add_note(caller, "needle")
    (project.root / ARCHIVE).write_text("{")
    assert re.match(r"(?s)Warning: .*not valid JSON.*\] needle", search(caller, "needle"))
