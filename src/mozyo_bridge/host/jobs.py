"""Background jobs. Their records are in the store, so every process can see and cancel them.

A job runs in the process that took it, which alone writes its record and holds a lock for as long as it
lives. Others only mark a job as unwanted, or as failed once that lock is free.
"""

import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Literal

import msgspec
import trio

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import one_line
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store, holding, is_held

Work = Callable[[], Awaitable[str]]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
DIED = "the process that ran this job died; submit it again"
STOPPED = "the server was stopped before this job finished; submit it again"
_POLL = 0.1


class Job(msgspec.Struct):
    id: str
    kind: str
    ai: str
    summary: str
    project_path: str
    submitted_at: str
    status: Status = "queued"
    started_at: str = ""
    finished_at: str = ""
    result: str = ""
    error: str = ""


class Jobs:
    """Use it from the event loop's thread only. It touches no file until it is first used."""

    def __init__(self, home: Home, *, workers: int, history: int) -> None:
        self._store, self._history = Store(home), history
        self._workers = trio.CapacityLimiter(workers)
        self._owner = ""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Jobs can be submitted inside this block. Leaving it stops and records the unfinished ones."""
        with closing(self._store), ExitStack() as self._cleanup:
            async with trio.open_nursery() as self._nursery:
                yield
                self._nursery.cancel_scope.cancel()

    def submit(self, kind: str, ai: str, summary: str, project_path: Path | str, work: Work) -> str:
        if not self._owner:
            owner = os.urandom(8).hex()
            self._cleanup.callback(_remove, self._lock(owner))
            self._cleanup.enter_context(holding(self._lock(owner)))
            self._owner = owner
        id = f"ai-job-{time.strftime('%Y%m%d%H%M%S')}-{os.urandom(4).hex()}"
        job = Job(id, kind, ai, one_line(summary)[:60], str(project_path), _now())
        self._store.run(
            "INSERT INTO jobs (id, owner, job) VALUES (?, ?, ?)", id, self._owner, msgspec.json.encode(job)
        )
        self._store.run(
            "DELETE FROM jobs WHERE seq IN "
            "(SELECT seq FROM jobs WHERE ended IS NOT NULL ORDER BY ended DESC LIMIT -1 OFFSET ?)",
            self._history,
        )
        self._nursery.start_soon(self._run, job, work)
        return id

    def get(self, id: str) -> Job | None:
        self._bury()
        return next(iter(self._select("id = ?", id)), None)

    def newest(self, limit: int, *, finished: bool = True) -> list[Job]:
        self._bury()
        return self._select("? OR ended IS NULL ORDER BY seq DESC LIMIT ?", finished, limit)

    def cancel(self, id: str) -> None:
        """Ask for the job to be stopped. It may still finish first."""
        self._store.run("UPDATE jobs SET unwanted = 1 WHERE id = ?", id)

    async def wait_finished(self, id: str) -> None:
        while (job := self.get(id)) and not job.finished_at:
            await trio.sleep(_POLL)

    async def _run(self, job: Job, work: Work) -> None:
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._watch, job, nursery.cancel_scope)
                await self._attempt(job, work)
                nursery.cancel_scope.cancel()
        except* MozyoError as errors:
            job.error, job.status = str(errors.exceptions[0]), "failed"
        finally:
            if job.status in ("queued", "running"):
                job.status, job.error = "failed", STOPPED
            job.finished_at = _now()
            with suppress(MozyoError):  # a full disk must not end the server; the job shows as died later
                self._save(job)

    async def _attempt(self, job: Job, work: Work) -> None:
        async with self._workers:
            await trio.lowlevel.checkpoint_if_cancelled()  # Or `running` would overwrite `cancelled`.
            try:
                job.status, job.started_at = "running", _now()
                self._save(job)
                job.result, job.status = await work(), "succeeded"
            except Exception as error:  # a job is a front door: its fault must not end the server
                job.error, job.status = str(error) if isinstance(error, MozyoError) else repr(error), "failed"

    async def _watch(self, job: Job, scope: trio.CancelScope) -> None:
        while not self._store.run("SELECT 1 FROM jobs WHERE id = ? AND unwanted", job.id):
            await trio.sleep(_POLL)
        if job.status in ("queued", "running"):
            job.status = "cancelled"
        scope.cancel()

    def _bury(self) -> None:
        for (owner,) in self._store.run("SELECT DISTINCT owner FROM jobs WHERE ended IS NULL"):
            if owner != self._owner and not is_held(self._lock(owner)):
                for job in self._select("owner = ? AND ended IS NULL", owner):
                    job.status, job.error, job.finished_at = "failed", DIED, _now()
                    self._save(job)
                _remove(self._lock(owner))

    def _select(self, condition: str, *values: object) -> list[Job]:
        rows = self._store.run(f"SELECT job FROM jobs WHERE {condition}", *values)
        return [msgspec.json.decode(job, type=Job) for (job,) in rows]

    def _save(self, job: Job) -> None:
        ended = time.time() if job.finished_at else None
        self._store.run(
            "UPDATE jobs SET job = ?, ended = ? WHERE id = ?", msgspec.json.encode(job), ended, job.id
        )

    def _lock(self, owner: str) -> Path:
        return self._store.home.state / f"jobs-{owner}.lock"


def _remove(lock: Path) -> None:
    with suppress(OSError):  # another process got there first, or has it open on Windows
        lock.unlink()


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S")
