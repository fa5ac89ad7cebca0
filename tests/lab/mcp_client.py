"""An MCP client over real pipes, which insists that the server prints nothing but protocol."""

import itertools
import json
import subprocess

from lab.world import PYTHON_BIN


class Client:
    def __init__(self, world, *argv, name="lab", sender=None, env=None, cwd=None):
        program = [PYTHON_BIN / argv[0], *argv[1:]]
        env = world.environment(sender) | {"MULTIAI_LANG": "en"} | (env or {})
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(program, cwd=cwd or world.project, env=env, **pipes)
        self._ids = itertools.count()
        client = {"name": name, "version": "1"}
        self.info = self.request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        self._write(method="notifications/initialized")

    def post(self, method, **params):
        self._write(id=(id := next(self._ids)), method=method, params=params)
        return id

    def request(self, method, **params):
        id = self.post(method, **params)
        while (reply := json.loads(self.process.stdout.readline())).get("id") != id:
            assert reply["jsonrpc"] == "2.0"
        return reply["result"]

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

    def _write(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
