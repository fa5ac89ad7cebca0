"""Doctor: runs the checks handed to it, concurrently, each with a deadline."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial

import trio
from msgspec import Struct

from mozyo_bridge.actors.mailbox import Worker, gather
from mozyo_bridge.core.errors import MozyoError

DEADLINE = 10.0


class Section(Struct, frozen=True):
    """What one check found: `data` for programs, `head` and `lines` for people."""

    status: str
    data: dict[str, object] = {}
    head: str = ""
    lines: list[str] = []
    next_action: list[str] = []

    @property
    def healthy(self) -> bool:
        return self.status in ("ok", "skipped", "plugin-managed")


Check = Callable[[], Awaitable[Section]]


class Doctor(Worker):
    async def examine(self, checks: Mapping[str, Check]) -> dict[str, Section]:
        sections = await gather([partial(self._do, partial(_bounded, check)) for check in checks.values()])
        return dict(zip(checks, sections, strict=True))


async def _bounded(check: Check) -> Section:
    detail = f"no answer in {DEADLINE:.0f} s"
    with trio.move_on_after(DEADLINE):
        try:
            return await check()
        except (MozyoError, OSError) as error:
            detail = str(error)
    return Section("error", {"detail": detail}, lines=[detail])
