"""Asking an agent: a question, a discussion or a review.

Each is first checked and made into a `Request`, which is then answered at once or as a job.
"""

import os
from collections.abc import Mapping
from typing import NamedTuple

import trio

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.git import MEMORY, Git
from mozyo_bridge.host.jobs import Work
from mozyo_bridge.relay import agents, sessions, state
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.words import say

PAGE = 18_000
_TIMEOUT = 180
_REVIEW_TIMEOUT = 600
_MAX_DIFF = 150_000


class Request(NamedTuple):
    kind: str
    ai: str
    subject: str
    answer: Work


async def consult(caller: Caller, ai: str, question: str, save_result: bool = True) -> str:
    """Ask ai (claude|codex) a question. It can read the project but not change it."""
    return _first_page(await question_for(caller, ai, question, save_result).answer())


async def discuss(caller: Caller, ai: str, topic: str, rounds: int = 2) -> str:
    """Have the two agents discuss a topic for 1-4 turns; ai (claude|codex) opens."""
    return _first_page(await discussion_for(caller, ai, topic, rounds).answer())


async def request_review(
    caller: Caller, ai: str, focus: list[str] | None = None, scope: str = "", save_result: bool = True
) -> str:
    """Have ai (claude|codex) review this branch's git diff. A path as scope narrows the diff."""
    return _first_page(await review_for(caller, ai, focus, scope, save_result).answer())


def question_for(caller: Caller, ai: str, question: str, save: bool) -> Request:
    ai = state.choice("ai", ai, state.AIS)
    state.check_text("question", question, required=True)

    async def answer() -> str:
        response = await _ask(caller, ai, say("ask_question", question=question), _TIMEOUT)
        record = {"consult": {"question": question, "response": response}}
        saved = await _save(caller, "consult_label", ai, question, record) if save else ""
        return _join(agents.notice(caller.project, ai), saved, _speech(ai, response))

    return Request("consult", ai, question, answer)


def discussion_for(caller: Caller, ai: str, topic: str, rounds: int) -> Request:
    ai = state.choice("ai", ai, state.AIS)
    other = "codex" if ai == "claude" else "claude"
    state.check_text("topic", topic, required=True)

    async def answer() -> str:
        speakers = (ai, other) if agents.installed(caller.project, other) else (ai,)
        remarks = [agents.notice(caller.project, speaker) for speaker in speakers]
        if other not in speakers and rounds > 1:
            remarks.append(say("discuss_alone", ai=ai.upper(), other=other.upper()))
        history: list[dict[str, str]] = []
        transcript, failure = "", ""
        for number in range(min(max(rounds, 1), 4)):
            speaker = speakers[number % len(speakers)]
            prompt = say("ask_rejoinder" if history else "ask_opening", topic=topic, history=transcript)
            try:
                text = await _ask(caller, speaker, prompt, _TIMEOUT)
            except MozyoError as error:
                if not history:
                    raise
                failure = say("discuss_stopped", round=number + 1, cause=error)
                break
            history.append({"speaker": speaker.upper(), "text": text})
            transcript = _join(transcript, _speech(speaker, text))
        record = {"discuss": {"topic": topic, "rounds": len(history), "history": history}}
        reply = _join(failure, *remarks, await _save(caller, "discuss_label", ai, topic, record), transcript)
        if failure:
            raise MozyoError(_first_page(reply))
        return reply

    return Request("discuss", ai, topic, answer)


def review_for(caller: Caller, ai: str, focus: list[str] | None, scope: str, save: bool) -> Request:
    ai, viewpoints = state.choice("ai", ai, state.AIS), "・".join(focus or ()) or say("ask_any_focus")
    state.check_text("focus", viewpoints)
    state.check_text("scope", scope)
    subject = scope.strip() or say("ask_any_scope")

    async def answer() -> str:
        question = say("ask_review", focus=viewpoints, scope=subject)
        diff, gaps = await _diff(caller, scope.strip())
        response = await _ask(caller, ai, _join(question, gaps, diff), _REVIEW_TIMEOUT)
        record = {"consult": {"question": question, "response": response}}
        saved = await _save(caller, "review_label", ai, subject, record) if save else ""
        return _join(agents.notice(caller.project, ai), gaps, saved, _speech(ai, response))

    return Request("request_review", ai, subject, answer)


async def _diff(caller: Caller, scope: str) -> tuple[str, str]:
    """The diff for the prompt, and what both the reviewer and the caller should know that it lacks."""
    root = caller.project.root
    only = f":(literal){scope}" if scope and os.path.lexists(root / scope) else "."
    try:
        git = await Git.open(root)
        base, text, left_out = await git.changes(_MAX_DIFF, [only, *(f":!{name}" for name in MEMORY)])
    except (MozyoError, OSError) as error:
        return "", say("diff_failed", cause=error)
    diff = say("ask_diff", base=base, diff=text) if text else ""
    if left_out:
        return diff, say("diff_cut", count=len(left_out), names=_brief(", ".join(left_out), 3000))
    return diff, "" if diff else say("diff_none")


async def _ask(caller: Caller, ai: str, prompt: str, timeout: float) -> str:
    current = await trio.to_thread.run_sync(caller.project.read)
    decisions = (f"- {each['title']}: {each['content'][:200]}" for each in current["key_decisions"][-3:])
    context = say(
        "ask_context",
        project=current["project_name"],
        asker=state.author(caller, current).upper(),
        task=current["current_task"]["title"] if current["current_task"] else "-",
        decisions="\n".join(decisions) or "-",
    )
    return await agents.ask(caller.project, ai, _join(context, prompt), timeout)


async def _save(caller: Caller, label: str, ai: str, subject: str, record: Mapping[str, object]) -> str:
    """Keep a note, and say how that went. An answer is paid for, so it is returned even if this fails."""
    text = f"[{say(label, ai=ai.upper())}] {_brief(subject, 60)}"

    def write() -> None:
        with caller.project.edit() as current:
            author = state.author(caller, current)
            current["notes"].append({**state.new_note(author, text), **record})
        sessions.log(caller.project, author, "consult_logged", text)

    try:
        await trio.to_thread.run_sync(write)
    except (MozyoError, OSError) as error:
        return say("consult_unsaved", cause=error)
    return say("consult_saved")


def _speech(ai: str, text: str) -> str:
    return f"[{ai.upper()}]\n{text}"


def _brief(text: str, length: int) -> str:
    return f"{text[:length]}…" if text[length:] else text


def _join(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _first_page(reply: str) -> str:
    return _join(reply[:PAGE], say("consult_cut", count=len(reply) - PAGE)) if reply[PAGE:] else reply


TOOLS = (consult, discuss, request_review)
