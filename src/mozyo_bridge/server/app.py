"""Serves toolsets over standard input and output."""

import functools
import gc
import importlib
import inspect
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack

import trio
from mcp.server import MCPServer
from mcp.types import CallToolResult, TextContent

from mozyo_bridge import __version__
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.relay.words import say
from mozyo_bridge.server import TOOLSETS
from mozyo_bridge.server.tool import Tool

_CLEANUP = 15.0


async def serve(name: str, toolsets: Sequence[str], *, confine: bool = False) -> None:
    """Runs until the client leaves or this is cancelled, and then ends the process."""
    if unknown := [toolset for toolset in toolsets if toolset not in TOOLSETS] or not toolsets:
        raise MozyoError(f"--toolsets takes some of {','.join(TOOLSETS)}, not {unknown}")
    modules = [importlib.import_module(f"{__package__}.{toolset}") for toolset in dict.fromkeys(toolsets)]
    instructions = " ".join(module.INSTRUCTIONS for module in modules)
    server: MCPServer[None] = MCPServer(
        name, instructions=instructions, version=__version__, log_level="WARNING"
    )
    running: set[object] = set()
    left = trio.Event()

    async def converse() -> None:
        await server.run_stdio_async()
        left.set()

    async with trio.open_nursery() as nursery:
        with trio.CancelScope() as stopped:
            async with AsyncExitStack() as stack:
                for module in modules:
                    for tool in await stack.enter_async_context(module.open_tools(confine)):
                        description = " ".join((inspect.getdoc(tool.call) or "").split())
                        server.add_tool(_guarded(tool, running), tool.name, None, description, tool.effects)
                gc.freeze()
                gc.enable()
                nursery.start_soon(converse)
                try:
                    await left.wait()
                except trio.Cancelled:
                    stopped.shield = True
                    with trio.move_on_after(_CLEANUP):
                        while running:
                            await trio.sleep(0.01)
        # The SDK reads standard input in a thread that nothing can interrupt.
        os._exit(0)


def _guarded(tool: Tool, running: set[object]) -> Callable[..., Awaitable[str | CallToolResult]]:
    @functools.wraps(tool.call)
    async def call(**arguments: object) -> str | CallToolResult:
        running.add(token := object())
        try:
            return await tool.call(**arguments)
        except (MozyoError, OSError) as error:
            return CallToolResult(content=[TextContent(text=say("error", cause=error))], is_error=True)
        finally:
            running.discard(token)

    return call
