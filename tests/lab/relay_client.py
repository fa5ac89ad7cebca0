"""A relay server, ours or 1.1.6, driven over raw JSON-RPC so that no client library adds to its times."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from lab.install import peer_program

OURS = Path(sys.executable).with_name("multiai-relay-mcp")
THEIRS = peer_program("multiai-relay-mcp")


class RelayClient:
    def __init__(self, *argv, project, home):
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "MULTIAI_LANG": "en"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(argv, cwd=project, env=env, **pipes)
        self.project, self.requests = project, 0

    def __enter__(self):
        client = {"name": "lab", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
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

    def request(self, method, **params):
        self.requests += 1
        self._send(id=self.requests, method=method, params=params)
        for line in self.process.stdout:
            if (reply := json.loads(line)).get("id") == self.requests:
                return reply["result"]
        raise EOFError("the server has ended")

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
