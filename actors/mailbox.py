"""How an actor is asked: a call goes down its channel, and the caller waits for the answer.

A cancelled caller cancels its call and then waits for the actor to finish cleaning up, so no work
outlives whoever asked for it.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Generic, TypeVar

import trio

Q = TypeVar("Q")
A = TypeVar("A")


class Call(Generic[Q, A]):
    def __init__(self, request: Q) -> None:
        self.request = request
        self.scope = trio.CancelScope()
        self.done = trio.Event()
        self._answer: list[A] = []
        self._error: Exception | None = None

    async def answer(self, work: Callable[[], Awaitable[A]]) -> None:
        """Do `work` for the caller, who gets its result or its exception."""
        try:
            with self.scope:
                self._answer.append(await work())
        except Exception as error:
            self._error = error
        finally:
            self.done.set()

    def result(self) -> A:
        if self._error:
            raise self._error
        return self._answer[0]


class Actor(Generic[Q]):
    """Owns a channel of calls. `run` serves them until `close`."""

    def __init__(self) -> None:
        self._post, self._calls = trio.open_memory_channel[Call[Q, Any]](0)

    async def run(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        self._post.close()

    async def _ask(self, call: Call[Q, A]) -> A:
        await self._post.send(call)
        try:
            await call.done.wait()
        finally:
            if not call.done.is_set():
                call.scope.cancel()
                with trio.CancelScope(shield=True):
                    await call.done.wait()
        return call.result()


class Worker(Actor[Callable[[], Awaitable[Any]]]):
    """An actor whose calls are jobs. They run concurrently, unless they share a lane."""

    def __init__(self) -> None:
        super().__init__()
        self._lanes: dict[str, trio.StrictFIFOLock] = {}

    async def run(self) -> None:
        async with self._calls, trio.open_nursery() as nursery:
            async for call in self._calls:
                nursery.start_soon(call.answer, call.request)

    async def _do(self, job: Callable[[], Awaitable[A]], lane: str | None = None) -> A:
        async def in_turn() -> A:
            async with (
                trio.StrictFIFOLock() if lane is None else self._lanes.setdefault(lane, trio.StrictFIFOLock())
            ):
                return await job()

        return await self._ask(Call[Callable[[], Awaitable[Any]], A](in_turn))


async def gather(jobs: Sequence[Callable[[], Awaitable[A]]]) -> list[A]:
    """Run the jobs concurrently. One that fails does not stop the others; its error is raised at the end."""
    calls = [Call[None, A](None) for _ in jobs]
    async with trio.open_nursery() as nursery:
        for call, job in zip(calls, jobs, strict=True):
            nursery.start_soon(call.answer, job)
    return [call.result() for call in calls]
