"""Asking a model: each answer is checked, and kept as it arrives so that resuming costs nothing twice."""

import hashlib
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import msgspec
import trio
from msgspec import Struct

from mozyo_bridge.core.change import Change
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.findings import schema
from mozyo_bridge.core.review_plan import Assignment
from mozyo_bridge.host import files, headless, paths
from mozyo_bridge.review import questions

A = TypeVar("A", bound=Struct)
Ask = Callable[..., Awaitable[str]]
"""`headless.ask`, or what stands in for it."""
Progress = Callable[[str, str], None]
"""Takes a reviewer's name and a line."""

AT_ONCE = 24
KEPT_FOR = 7 * 24 * 3600


class Nonsense(MozyoError):
    """An answer that cannot be used."""


class Question(Struct, frozen=True):
    reviewer: Assignment
    prompt: str


class Answers:
    def __init__(
        self, change: Change, home: paths.Home, ask: Ask, progress: Progress, *, resume: bool, timeout: float
    ) -> None:
        self._folder, self._fingerprint = change.folder, change.fingerprint
        self._ask, self._progress, self._resume, self._timeout = ask, progress, resume, timeout
        self._seats = trio.CapacityLimiter(AT_ONCE)
        self._store = home.state / "reviews"
        self._store.mkdir(mode=0o700, exist_ok=True)
        for path in self._store.iterdir():
            with suppress(FileNotFoundError):  # another review prunes too
                if path.stat().st_mtime < time.time() - KEPT_FOR:
                    path.unlink()

    async def get(self, question: Question, shape: type[A], check: Callable[[A], None] = lambda _: None) -> A:
        """An answer that has this shape and passes `check`, which raises `Nonsense` otherwise."""

        def read(text: str | bytes) -> A:
            try:
                answer = msgspec.json.decode(text, type=shape)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise Nonsense(str(error)) from None
            check(answer)
            return answer

        key = msgspec.json.encode([self._fingerprint, question.reviewer.agent, question.reviewer.effort])
        kept = self._store / hashlib.sha256(key + question.prompt.encode(errors="replace")).hexdigest()
        if self._resume:
            with suppress(FileNotFoundError, Nonsense):
                return read(kept.read_bytes())
        try:
            answer = read(await self._put(question, shape))
        except Nonsense as fault:
            self._progress(question.reviewer.name, "asking again: the answer could not be used")
            try:
                answer = read(await self._put(question, shape, questions.again(str(fault))))
            except Nonsense as again:
                raise Nonsense(f"{question.reviewer.agent} gave an unusable answer twice ({again})") from None
        files.write_atomic(kept, msgspec.json.encode(answer))
        return answer

    async def _put(self, question: Question, shape: type[Struct], postscript: str = "") -> str:
        try:
            async with self._seats:
                text = await self._ask(
                    headless.Agent(question.reviewer.agent),
                    question.prompt + postscript,
                    self._folder,
                    timeout=self._timeout,
                    schema=schema(shape),
                    effort=question.reviewer.effort,
                    progress=partial(self._progress, question.reviewer.name),
                )
        except headless.NoAnswer as error:
            if error.cause == "empty":
                raise Nonsense("it was empty") from None
            raise
        # Models like absolute paths, but the folder is temporary and the answer outlives it.
        return text.replace(f"{self._folder.resolve()}/", "").replace(f"{self._folder}/", "")
