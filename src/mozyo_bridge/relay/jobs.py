"""The tools that put a question in the background, and those that follow it up."""

import os

import trio

from mozyo_bridge.core.text import fold
from mozyo_bridge.host.jobs import DIED, STOPPED, Job, Jobs
from mozyo_bridge.host.paths import Home
from mozyo_bridge.relay import consult
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.words import refusal, say

_LOSSES = {DIED: "job_died", STOPPED: "job_stopped"}
_CANCEL_WAIT = 6


class Board(Jobs):
    def __init__(self, home: Home) -> None:
        super().__init__(
            home,
            workers=max(1, _number("MULTIAI_AI_JOB_WORKERS", 2)),
            history=max(10, _number("MULTIAI_AI_JOB_HISTORY", 100)),
        )
        self.tools = (
            self.consult_async,
            self.discuss_async,
            self.request_review_async,
            self.ai_job_status,
            self.ai_job_list,
            self.ai_job_cancel,
        )

    async def consult_async(self, caller: Caller, ai: str, question: str, save_result: bool = True) -> str:
        """collab_consult as a background job; returns its id."""
        return await self._start(caller, consult.question_for(caller, ai, question, save_result))

    async def discuss_async(self, caller: Caller, ai: str, topic: str, rounds: int = 2) -> str:
        """collab_discuss as a background job; returns its id."""
        return await self._start(caller, consult.discussion_for(caller, ai, topic, rounds))

    async def request_review_async(
        self,
        caller: Caller,
        ai: str,
        focus: list[str] | None = None,
        scope: str = "",
        save_result: bool = True,
    ) -> str:
        """collab_request_review as a background job; returns its id."""
        return await self._start(caller, consult.review_for(caller, ai, focus, scope, save_result))

    async def ai_job_status(self, job_id: str, include_result: bool = True, offset: int = 0) -> str:
        """A job's status, and its error or result."""
        job, start = self._find(job_id), max(0, offset)
        times = {"submitted": job.submitted_at, "started": job.started_at, "finished": job.finished_at}
        details = say("job_details", project=job.project_path, **{k: at or "-" for k, at in times.items()})
        parts = [f"{_line(job)}\n{details}", say(_LOSSES[job.error]) if job.error in _LOSSES else job.error]
        if include_result:
            end = start + consult.PAGE
            parts += [job.result[start:end], say("job_more", offset=end) if job.result[end:] else ""]
        return "\n\n".join(filter(None, parts))

    async def ai_job_list(self, limit: int = 10, include_finished: bool = True) -> str:
        """Background jobs, newest first (limit 1-50)."""
        jobs = self.newest(min(max(limit, 1), 50), finished=include_finished)
        return "\n".join(f"- {_line(job)}" for job in jobs) or say("job_none")

    async def ai_job_cancel(self, job_id: str) -> str:
        """Stop a queued or running job."""
        if not (job := self._find(job_id)).finished_at:
            self.cancel(job.id)
            with trio.move_on_after(_CANCEL_WAIT):
                await self.wait_finished(job.id)
            if not (job := self._find(job_id)).finished_at:
                return say("job_cancelling", id=job.id)
            if job.status == "cancelled":
                return say("job_cancelled", id=job.id)
        raise refusal("job_over", id=job.id, status=job.status)

    async def _start(self, caller: Caller, request: consult.Request) -> str:
        await trio.to_thread.run_sync(caller.project.read)  # a project that cannot be read is refused at once
        id = self.submit(request.kind, request.ai, request.subject, caller.project.root, request.answer)
        return say("job_submitted", id=id)

    def _find(self, job_id: str) -> Job:
        if not (job := self.get(fold(job_id).strip("[]"))):
            raise refusal("job_unknown", id=job_id[:60])
        return job


def _line(job: Job) -> str:
    return f"{job.id} [{job.status}] {job.kind} -> {job.ai.upper()} / {job.summary}"


def _number(variable: str, default: int) -> int:
    try:
        return int(os.environ.get(variable, default))
    except ValueError:
        return default
