"""A tool as the server offers it, and what it honestly says about its effects."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from mcp.types import ToolAnnotations

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
"""Changes something here, and loses nothing."""
REACHES_OUT = ToolAnnotations(destructive_hint=False, open_world_hint=True)
DESTROYS = ToolAnnotations(destructive_hint=True, open_world_hint=False)


class Tool(NamedTuple):
    name: str
    call: Callable[..., Awaitable[str]]
    """Its signature is the tool's schema, and its docstring the description."""
    effects: ToolAnnotations
