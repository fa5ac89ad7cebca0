"""Who calls a tool, and for which project.

A tool is a function of a `Caller` and the tool's own parameters that returns the reply, or raises
`MozyoError`. Its docstring is the description that the model reads.
"""

from collections.abc import Awaitable, Callable

from msgspec import Struct

from mozyo_bridge.relay.project import Project

Wake = Callable[[str, str], Awaitable[str | None]]
"""Given an agent and a text, sends it; returns a line on the outcome, or None if that agent has no pane."""


class Caller(Struct, frozen=True):
    project: Project
    agent: str | None = None
    """`claude` or `codex`. When it is not known, records are credited to the project's current AI."""
    wake: Wake | None = None
