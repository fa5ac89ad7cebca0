"""The program `multiai-relay-mcp`: the `relay` toolset alone."""

import gc
import sys

from mozyo_bridge import __version__


def main() -> None:
    if "--version" in sys.argv:
        print(f"multiai-relay-mcp {__version__}")
    elif {"-h", "--help"} & set(sys.argv):
        print("usage: multiai-relay-mcp\n\nServes the collab_* tools over MCP on standard input and output.")
    else:
        gc.disable()  # Until the imports are done.
        import trio

        from mozyo_bridge.host.signals import until_signal
        from mozyo_bridge.server.app import serve

        trio.run(until_signal, serve("AI協働開発サーバー", ["relay"]))
