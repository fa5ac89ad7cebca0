"""The `relay` toolset: the `collab_*` tools, each given its project and its caller."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import trio
from mcp.server.mcpserver import Context

from mozyo_bridge.core.pane import PAIR
from mozyo_bridge.host import paths
from mozyo_bridge.relay import agents, cleanup, consult, handover, issues, records, search, status, transfer
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.diagnostics import Diagnostics
from mozyo_bridge.relay.jobs import Board
from mozyo_bridge.relay.projects import Selection
from mozyo_bridge.relay.words import refusal
from mozyo_bridge.server.tool import ADDS, DESTROYS, REACHES_OUT, READS, Tool
from mozyo_bridge.server.wake import wake

INSTRUCTIONS = (
    "Claude and Codex share a project's memory through the collab_* tools. Start with collab_switch_project "
    "and collab_status, add notes and decisions as you work, and call collab_checkpoint before you stop."
)
_MODULES = (records, issues, status, search, handover, consult, agents, cleanup, transfer)
_EFFECTS = (
    (READS, "current_project list_projects status summary search timeline list_resolved version"),
    (READS, "encoding_report ai_job_status ai_job_list"),
    (REACHES_OUT, "consult discuss request_review consult_async discuss_async request_review_async doctor"),
    (DESTROYS, "cleanup_sessions cleanup_history import_state setup_cli ai_job_cancel update_issue"),
)
_KEYWORD = inspect.Parameter.KEYWORD_ONLY


@asynccontextmanager
async def open_tools(confine: bool) -> AsyncIterator[list[Tool]]:
    selection, board = Selection(), Board(paths.Home())
    diagnostics = Diagnostics(selection)
    functions: list[Any] = [
        *(selection.switch_project, selection.current_project, selection.list_projects),
        *(function for module in _MODULES for function in module.TOOLS),
        *board.tools,
        *(diagnostics.version, diagnostics.doctor, diagnostics.encoding_report),
    ]
    async with board.running():
        yield [_tool(function, selection, confine) for function in functions]


def _tool(function: Callable[..., Any], selection: Selection, confine: bool) -> Tool:
    signature = inspect.signature(function)
    parameters = [parameter.replace(kind=_KEYWORD) for parameter in signature.parameters.values()]
    if for_project := "caller" in signature.parameters:
        parameters[:1] = []
        parameters.append(inspect.Parameter("project_path", _KEYWORD, default="", annotation=str))
        parameters.append(inspect.Parameter("context", _KEYWORD, annotation=Context))
    effects = next((effects for effects, names in _EFFECTS if function.__name__ in names.split()), ADDS)

    async def call(**arguments: Any) -> str:
        if confine and effects is not READS:
            _confine(arguments)
        if for_project:
            project = selection.resolve(arguments.pop("project_path"))
            arguments["caller"] = Caller(project, _agent(arguments.pop("context")), wake)
        run = partial(function, **arguments)
        reply: str = await (run() if inspect.iscoroutinefunction(function) else trio.to_thread.run_sync(run))
        return reply

    call.__doc__ = function.__doc__
    call.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {**{p.name: p.annotation for p in parameters}, "return": str}
    return Tool(f"collab_{function.__name__}", call, effects)


def _agent(context: Context[Any, Any]) -> str | None:
    """Which agent is calling, by the name that its client gives."""
    client = context.session.client_params
    return next((agent for agent in PAIR if client and agent in client.client_info.name.lower()), None)


def _confine(arguments: dict[str, Any]) -> None:
    """Refuse a path outside the server's own repository, and the project that holds it."""
    for name in ("project_path", "output_path"):
        if given := arguments.get(name, "").strip():
            path, root, around = paths.absolute(given), paths.repo_root(), Selection().find()
            if not path.is_relative_to(root) and not (around and path == around.root):
                raise refusal("confined", path=path, root=root)
