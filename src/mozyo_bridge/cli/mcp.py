"""`mcp`."""

from mozyo_bridge.core.text import fold
from mozyo_bridge.server import TOOLSETS


async def mcp(*, toolsets: str = ",".join(TOOLSETS), confine: bool = False) -> None:
    """Serve tools over MCP, on standard input and output.

    ```
    mozyo mcp --toolsets relay,panes
    ```

    Parameters
    ----------
    toolsets
        Those to offer, separated by commas. Fewer cost the agent less context.
    confine
        Write only in the project that the server was started in.
    """
    from mozyo_bridge.server.app import serve  # Completion loads this module, and needs no SDK.

    await serve("mozyo", [fold(name) for name in toolsets.split(",") if name.strip()], confine=confine)
