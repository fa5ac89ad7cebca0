"""MCP clients over real pipes and raw JSON-RPC, so that no client library adds to a server's times."""

import itertools
import json
import os
import subprocess
from contextlib import suppress

from lab.install import peer_program
from lab.world import PYTHON_BIN

OURS = PYTHON_BIN / "multiai-relay-mcp"
THEIRS = peer_program("multiai-relay-mcp")


class Connection:
    """It insists that the server prints nothing but protocol."""

    def __init__(self, argv, **options):
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self._ids = itertools.count()

    def initialize(self, name="lab"):
        client = {"name": name, "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._write(method="notifications/initialized")

    def post(self, method, **params):
        self._write(id=(id := next(self._ids)), method=method, params=params)
        return id

    def request(self, method, **params):
        id = self.post(method, **params)
        for line in self.process.stdout:
            if (reply := json.loads(line)).get("id") == id:
                return reply["result"]
        raise EOFError("the server has ended")

    def _write(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


class Client(Connection):
    """One of our servers in a `World`."""

    def __init__(self, world, *argv, name="lab", sender=None, env=None, cwd=None):
        env = world.environment(sender) | {"MULTIAI_LANG": "en"} | (env or {})
        super().__init__([PYTHON_BIN / argv[0], *argv[1:]], cwd=cwd or world.project, env=env)
        self.initialize(name)

    def tools(self):
        return {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def call(self, tool, /, fails=False, **arguments):
        """The reply's text. It must be marked as an error exactly if it `fails`."""
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert result.get("isError", False) == fails, result
        (block,) = result["content"]
        assert fails or result["structuredContent"] == {"result": block["text"]}
        return block["text"]

    def close(self):
        self.process.stdin.close()
        return self.process.wait(20)


class RelayClient(Connection):
    """A relay server, ours or 1.1.6, for one project. Use it in a `with` block."""

    def __init__(self, *argv, project, home):
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "MULTIAI_LANG": "en"}
        super().__init__(argv, cwd=project, env=env, stderr=subprocess.DEVNULL)
        self.project = project

    def __enter__(self):
        self.initialize()
        self.tools = self.request("tools/list")["tools"]
        return self

    def __exit__(self, *_):
        self.process.kill()
        with suppress(BrokenPipeError):
            self.process.communicate()

    def call(self, tool, **arguments):
        arguments["project_path"] = str(self.project)
        result = self.request("tools/call", name=f"collab_{tool}", arguments=arguments)
        text = result["content"][0]["text"]
        assert not result.get("isError") and not text.startswith("Error"), text
        return text
