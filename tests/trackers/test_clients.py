"""Asana and GitHub, each against its stand-in; GitHub through the real `gh`."""

import threading
import time
from email.utils import formatdate

import pytest

from lab.trackers import TOKEN
from mozyo_bridge.api import Anchor, MozyoError
from mozyo_bridge.handoff import tickets
from mozyo_bridge.host import trackers
from mozyo_bridge.host.trackers.tracker import NoEntry, Refused


def ticket(source, number="1"):
    return Anchor(source, **{"task_id" if source == "asana" else "issue": number})


@pytest.fixture(params=["asana", pytest.param("github", marks=pytest.mark.real)])
def source(request):
    return request.param


@pytest.fixture
def server(request, source):
    return request.getfixturevalue(source)


async def test_an_entry_is_read_only_from_its_own_ticket(source, server):
    ours, theirs = server.add(1, "a\x07b\r\nc"), server.add(2, "other")
    assert (await tickets.show(ticket(source).at(ours))).text in ("a␇b\nc", "a^Gb\nc")  # gh's own way
    for entry in (theirs, "999", "abc"):
        with pytest.raises(NoEntry, match=f"no comment {entry}"):
            await tickets.show(ticket(source).at(entry))
    assert (await trackers.health(source)).status == "ok"


async def test_a_rate_limit_is_waited_out_or_reported(source, server):
    anchor = ticket(source).at(server.add(1, "text"))
    server.faults += [lambda _: (429, {}, ("Retry-After", "1"))]
    started = time.monotonic()
    assert (await tickets.show(anchor)).text == "text" and time.monotonic() - started >= 1
    server.faults += [lambda _: (429, {}, ("Retry-After", "600"))]
    with pytest.raises(MozyoError, match="try again in 600 s"):
        await tickets.show(anchor)


async def test_every_form_of_a_rate_limit_is_told_from_a_refusal(source, server):
    anchor, later = ticket(source).at(server.add(1, "text")), int(time.time()) + 1900
    for reply, seconds in [
        ((429, {}, ("Retry-After", formatdate(later, usegmt=True))), r"1[89]\d\d"),
        ((403, {}, ("X-RateLimit-Remaining", "0"), ("X-RateLimit-Reset", later)), r"1[89]\d\d"),
        ((403, {"message": "You have exceeded a secondary rate limit."}), "60"),
        ((429, {}, ("Retry-After", "soon")), "60"),
        ((503, {}, ("Retry-After", "90")), "90"),
    ]:
        server.faults += [lambda _, reply=reply: reply]
        with pytest.raises(MozyoError, match=f"try again in {seconds} s") as raised:
            await tickets.show(anchor)
        assert not isinstance(raised.value, Refused)


async def test_a_refusal_gives_the_trackers_reason(source, server):
    invalid = {"message": "Validation Failed", "errors": [{"field": "head", "code": "invalid"}]}
    for status, body, reason in [
        (402, {"errors": [{"message": f"Paid\nonly {TOKEN}"}]}, "402 (Paid only [redacted]):"),
        (422, invalid, "422 (Validation Failed: head invalid):"),
        (403, {"message": "Issue is locked"}, "403 (Issue is locked):"),
        (400, {"errors": [7]}, "400:"),
    ]:
        server.faults += [lambda _, reply=(status, body): reply]
        with pytest.raises(Refused) as raised:
            await trackers.required(source).write(ticket(source), "text", "abc")
        assert reason in str(raised.value)


@pytest.mark.real
async def test_an_apps_token_is_a_login(github):
    github.faults += [lambda _: (403, {"message": "Resource not accessible by integration"})]
    assert await trackers.health("github") == trackers.Health("ok", "logged in as a GitHub App")


@pytest.mark.parametrize("status, saved", [(504, True), (503, True), (500, True), (500, False)])
async def test_a_write_in_doubt_is_looked_for_on_every_page(source, server, status, saved):
    for number in range(205):
        server.add(1, str(number))
    server.faults += [lambda answer: (status, saved and answer(), ("Retry-After", "0"))]
    text = '@/etc/passwd {owner} "$(x)" 日本語'
    assert await trackers.required(source).write(ticket(source), text, "abc") == "1206"
    assert server.texts()[205:] == [f"{text}\n\n(mozyo ref abc)"]


async def test_a_write_whose_answer_never_comes_is_found(asana):
    release = threading.Event()
    asana.faults += [lambda answer: (answer(), release.wait(20))[0]]
    tracker = trackers.required("asana")
    tracker.timeout = 1
    assert await tracker.write(ticket("asana"), "text", "abc") == "1001"
    release.set()
    assert len(asana.texts()) == 1


async def test_a_redirect_is_not_followed(asana):
    asana.faults += [lambda _: (302, {}, ("Location", f"{asana.url}/users/me"))]
    health = await trackers.health("asana")
    assert health.status == "error" and "redirect" in health.detail and len(asana.requests) == 1


@pytest.mark.parametrize(
    "name, scheme", [("SSL_CERT_FILE", "file"), ("ALL_PROXY", "socks5"), ("HTTP_PROXY", "ftp")]
)
async def test_an_unusable_network_setting_is_named(asana, here, name, scheme):
    here(**{name: asana.url.replace("http", scheme)})
    assert name in (await trackers.health("asana")).detail and not asana.requests


async def test_asana_links_and_system_stories(asana):
    said, event = asana.add(1, "said"), asana.add(1, "assigned", type="system")

    async def text(url):
        return (await tickets.show(Anchor("asana", task_id="1", anchor_url=url))).text

    assert await text(f"https://app.asana.com/0/0/1/{said}/f") == "said"
    assert await text(f"https://app.asana.com/1/5/project/6/task/1/comment/{said}?focus=true") == "said"
    assert await text(f"https://app.asana.com/0/inbox/7/1/{said}") == "said"
    for place in ("0/6/1/f", "0/search/6/1", "1/5/task/1"):
        assert await text(f"https://app.asana.com/{place}") == "Work\n\nThe goal."
    for url in (f"https://app.asana.com/0/0/1/{event}", "https://app.asana.com/0/0/2", f"{asana.url}/0/0/1"):
        with pytest.raises(NoEntry):
            await text(url)


@pytest.mark.real
async def test_github_is_checked_only_once_gh_is_logged_in(github, hand_off, codex, monkeypatch):
    noted = await hand_off(ticket("github"), note="Review this", record=True)
    assert (noted.status, noted.verified, noted.recorded, len(github.texts())) == ("sent", True, True, 2)
    assert codex.prompts()[0].startswith("[mozyo:handoff:source=github:issue=1:comment=1001:kind=")
    assert (await hand_off(ticket("github").at("5"))).reason == "invalid_anchor"
    monkeypatch.delenv("GH_TOKEN")
    github.requests.clear()
    outcome = await hand_off(ticket("github").at("5"))
    assert (outcome.status, outcome.verified, github.requests) == ("sent", False, [])
    assert "gh auth login" in (await hand_off(ticket("github"), note="x")).next_action
