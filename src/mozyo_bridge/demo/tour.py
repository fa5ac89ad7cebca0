"""`mozyo demo`: the real delivery code at work on two practice agents, on a tmux server of its own."""

import json
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import trio

from mozyo_bridge.actors.crew import Crew, open_crew
from mozyo_bridge.core.anchor import Anchor
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Options, Outcome, Status
from mozyo_bridge.core.pane import PAIR, Pane
from mozyo_bridge.core.profile import State
from mozyo_bridge.demo import practice
from mozyo_bridge.handoff.notify import Handoff, hand_off
from mozyo_bridge.host.builder import Launch
from mozyo_bridge.host.locks import supervisor_lock

Say = Callable[[str], None]
_PATIENCE = 20.0


async def run(say: Say) -> None:
    """Raises unless every step happened as it is told."""
    # A socket's path may be only about a hundred bytes long, and $TMPDIR alone can be that.
    with tempfile.TemporaryDirectory(prefix="mozyo-demo-", dir="/tmp") as name:
        folder = Path(name).resolve()
        async with open_crew(socket=folder / "tmux", home=folder / "home", summon=False) as crew:
            await crew.tmux.run(["-f", "/dev/null", "start-server"], ["set", "-s", "exit-empty", "off"])
            try:
                await _tour(crew, folder, say)
            finally:
                with trio.move_on_after(_PATIENCE, shield=True), suppress(MozyoError):
                    await crew.tmux.run(["kill-server"])
                    with supervisor_lock(crew.home, str(folder / "tmux")) as lock:
                        await lock.wait_taken()
    say("\nAll of that happened, and the private server is gone.")
    say("Next: `mozyo setup` once, then `mozyo` in a repository.")


async def _tour(crew: Crew, folder: Path, say: Say) -> None:
    async def plan(_: list[Pane]) -> list[Launch]:
        return [Launch(name, practice.command(folder, folder / f"{name}.jsonl"), folder) for name in PAIR]

    def received(event: str) -> list[str]:
        inbox = folder / "codex.jsonl"
        entries = map(json.loads, inbox.read_text().splitlines() if inbox.exists() else [])
        return [entry["text"] for entry in entries if entry["event"] == event]

    async def notify(journal: str, expected: Status) -> Outcome:
        outcome = await hand_off(
            crew,
            Handoff("codex", "review_request", Anchor("redmine", "9020", journal), verify=False),
            Options(),
        )
        say(f"   $ mozyo notify-codex-review --issue 9020 --journal {journal}")
        say(f"   {outcome.status} ({outcome.reason})")
        _expect(outcome.status is expected, f"the message was {outcome.status} and not {expected}")
        return outcome

    async def dialog_shows() -> bool:
        return (await crew.watcher.look(codex.id)).state is State.DIALOG

    async def logged_sent() -> bool:
        events.extend(crew.log.events())
        return any(event.id == held.id and event.status is Status.SENT for event in events)

    say("1. Two practice agents start on a private tmux server. They stand in for Claude Code and Codex.")
    crew.caller = (await crew.sessions.ensure("demo", plan))["claude"]
    codex = (await crew.roster()).by_name("codex")

    say("\n2. The one in the claude window asks the one in the codex window for a review.")
    await notify("46005", Status.SENT)
    _expect(len(received("prompt")) == 1, "the practice agent did not get exactly one message")
    say(f"   It received: {received('prompt')[0]}")

    say("\n3. The receiver opens a permission dialog. Enter would approve it, so the next one is held.")
    await crew.rail.press(codex, [*"/ask", "Enter"])
    await _wait_for(dialog_shows, "the dialog did not open")
    held = await notify("46006", Status.DEFERRED)
    _expect(not received("answer"), "the dialog was answered")

    say("\n4. A person answers the dialog, and the supervisor delivers the held message.")
    await crew.rail.press(codex, ["n"])
    events = list(crew.log.events())
    await _wait_for(logged_sent, "the held message did not go out")
    _expect(sum("46006" in text for text in received("prompt")) == 1, "the held message did not arrive once")
    say(f"   It received: {received('prompt')[-1]}")

    say("\n5. The log has each outcome (`mozyo log`).")
    for event in events:
        route, took = f"{event.sender} -> {event.receiver}", event.timings_ms["total"]
        say(f"   {event.id}  {route}  {event.status:<8}  {event.reason:<6}  {took:.0f} ms")


async def _wait_for(condition: Callable[[], Awaitable[bool]], failure: str) -> None:
    with trio.move_on_after(_PATIENCE) as patience:
        while not await condition():
            await trio.sleep(0.05)
    _expect(not patience.cancelled_caught, failure)


def _expect(happened: bool, failure: str) -> None:
    if not happened:
        raise MozyoError(f"the demo failed: {failure}. It needs tmux 3.2a or later; check `tmux -V`")
