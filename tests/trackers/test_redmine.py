"""Against a real Redmine. One test, so that one worker starts it once."""

import json

import pytest

from lab.redmine import Redmine
from mozyo_bridge.api import Anchor
from mozyo_bridge.host import trackers


@pytest.fixture
def redmine():
    with Redmine() as server:
        yield server


@pytest.mark.real
async def test_redmine(redmine, world, here, hand_off, codex, practice):
    public, other = redmine.add(1, "見て\x1b[2J\r\nplease"), redmine.add(2, "elsewhere")
    private = redmine.add(1, "secret", private_notes=True)
    lead = redmine.env("lead")
    for env, anchor, note, reason, cause in [
        (lead, ("1", other), None, "invalid_anchor", f"no journal {other}"),
        (lead, ("99", public), None, "invalid_anchor", "no issue #99"),
        (lead, ("99",), "x", "invalid_anchor", "no issue #99"),
        (lead, ("4", public), None, "tracker_unavailable", "permission"),
        (redmine.env("member"), ("1", private), None, "invalid_anchor", "that you may see"),
        (redmine.env("reader"), ("1",), "x", "tracker_unavailable", "permission"),
        (redmine.env("editor"), ("1",), "x", "tracker_unavailable", "dropped the note"),
        (lead, ("5",), "x", "tracker_unavailable", "Subject cannot be blank"),
        (lead | {"REDMINE_API_KEY": "0" * 40}, ("1", public), None, "tracker_unavailable", "REDMINE_API_KEY"),
        (lead | {"REDMINE_URL": redmine.url + "x"}, ("1", public), None, "tracker_unavailable", "sub-path"),
    ]:
        here(**env)
        outcome = await hand_off(Anchor("redmine", *anchor), note=note)
        assert (outcome.status, outcome.reason, outcome.verified) == ("blocked", reason, False)
        assert cause in outcome.next_action
    assert codex.prompts() == [] and list(redmine.journals(1)) == [public, private]

    here(**lead | {"REDMINE_URL": redmine.url + "/"})
    assert await trackers.health("redmine") == trackers.Health("ok", "logged in as lead")
    outcome = await hand_off(Anchor("redmine", "1", private), record=True)
    assert (outcome.status, outcome.verified, outcome.recorded) == ("sent", True, True)
    assert list(redmine.journals(1).values())[2].startswith("Delivery result — sent")
    shown = world.mozyo("ticket", "show", "--issue", 1, "--journal", public, env=lead).stdout
    assert shown.startswith(f"Redmine #1 journal #{public}, lead Test, ")
    assert shown.endswith("\n\n見て␛[2J\nplease\n")

    panes = [codex, practice("codex", session="b"), practice("codex", session="c")]
    flags = ["notify-codex-review", "--issue", 3, "--record-format", "json", "--note"]
    senders = [world.spawn(*flags, f"from {pane.id}", sender=pane, env=lead) for pane in panes]
    outcomes = [json.loads(sender.communicate(timeout=60)[0]) for sender in senders]
    journals = redmine.journals(3)
    assert [outcome["status"] for outcome in outcomes] == ["sent"] * 3 and len(journals) == 3, outcomes
    for pane, outcome in zip(panes, outcomes, strict=True):
        journal = outcome["anchor"]["journal"]
        assert journals[journal].split()[:2] == ["from", pane.id]
        assert f"journal={journal}:" in pane.prompts()[-1]
