"""The servers as their clients meet them: over standard input and output."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from commands.checks import output, refusal

from lab import wait_until
from lab.mcp_client import Client
from mozyo_bridge.setup import permissions, servers


def relay(world, **options):
    client = Client(world, "multiai-relay-mcp", **options)
    client.call("collab_switch_project", project_path=str(world.project), project_name="demo")
    return client


def state(world):
    return json.loads((world.project / "AI_STATE.json").read_text())


def script(world, name, text):
    (world.bin / name).write_text(f"#!/bin/sh\n{text}\n")
    (world.bin / name).chmod(0o755)


def test_the_relay_program_has_the_tools_and_parameters_that_clients_rely_on(world):
    client = Client(world, "multiai-relay-mcp")
    offered = set()
    for name, tool in client.tools().items():
        parameters = [
            key + (f"={json.dumps(schema['default'])}" if "default" in schema else "")
            for key, schema in tool["inputSchema"].get("properties", {}).items()
            if key not in ("offset", "section") and (name, key) != ("collab_search", "limit")
        ]
        offered.add(f"{name}({', '.join(parameters)})")
        assert tool["description"]
    assert offered == set(Path(__file__).with_name("signatures.txt").read_text().splitlines())
    assert client.close() == 0


def test_toolsets_choose_the_tools(world):
    assert len(Client(world, "mozyo", "mcp", "--toolsets", "panes").tools()) == 7
    tools = Client(world, "mozyo", "mcp").tools()
    entry = {}
    servers.register_in_codex("mozyo", entry)
    assert set(permissions.TOOLS) < set(entry["mcp_servers"]["mozyo"]["tools"]) < set(tools)
    assert all(re.fullmatch(r"\w{1,64}", f"mcp__mozyo__{name}", re.ASCII) for name in tools)
    assert "relay,panes" in refusal(world.mozyo("mcp", "--toolsets", "pains"))


def test_the_relay_needs_no_module_that_windows_lacks():
    code = "import sys, mozyo_bridge.server.app, mozyo_bridge.server.relay; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"mozyo_bridge.host.locks", "mozyo_bridge.host.tmux", "libtmux"}


def test_records_are_credited_to_their_caller_and_failures_are_errors(world):
    codex = relay(world, name="codex-mcp-client", env={"MULTIAI_LANG": "", "LANG": "C"})
    codex.call("collab_add_note", message="認証を直した")
    assert [(note["ai"], note["text"]) for note in state(world)["notes"]] == [("codex", "認証を直した")]
    assert codex.call("collab_complete_task", fails=True).startswith("エラー: ")
    assert "認証を直した" in output(world.mozyo("relay", "search", "認証"))


def test_a_noisy_child_reaches_neither_the_protocol_nor_its_input(world):
    script(world, "git", "cat; echo noise; echo noise >&2; echo noise > /proc/$PPID/fd/1")
    client = relay(world)
    assert "demo" in client.call("collab_status")
    assert client.request("ping") == {}


@pytest.mark.parametrize("end", ["cancel", "close", signal.SIGTERM, signal.SIGKILL])
def test_a_consult_blocks_nothing_and_ends_with_its_request_or_the_server(world, end):
    script(world, "codex", f"echo $$ > {world.root}/pid; exec sleep 600")
    client = relay(world)
    id = client.post("tools/call", name="collab_consult", arguments={"ai": "codex", "question": "why?"})
    pid = wait_until(lambda: (world.root / "pid").exists() and (world.root / "pid").read_text().strip())
    client.call("collab_add_note", message="meanwhile")
    agent = psutil.Process(int(pid))
    assert agent in world.processes()
    if end == "cancel":
        client._write(method="notifications/cancelled", params={"requestId": id})
    elif end == "close":
        assert client.close() == 0
    else:
        client.process.send_signal(end)
        client.process.wait(20)
    if end in ("cancel", signal.SIGKILL):
        wait_until(lambda: agent not in world.processes())
    assert agent not in world.processes()
    assert end != "cancel" or client.request("ping") == {}


def test_a_confined_server_writes_only_in_its_project(world):
    client = Client(world, "mozyo", "mcp", "--confine", "--toolsets", "relay")
    assert "outside" in client.call(
        "collab_switch_project", True, project_path=str(world.home), project_name="x"
    )
    client.call("collab_switch_project", project_path=str(world.project), project_name="x")
    assert "outside" in client.call("collab_export_state", True, output_path=str(world.home / "x.json"))
    assert not list(world.home.glob("[Ax]*.json"))


def test_a_hand_over_wakes_the_receiver_or_says_why_not_yet(world, practice):
    claude, codex = practice("claude"), practice("codex")
    client = relay(world, sender=claude, name="claude-code")
    assert "Woke codex" in client.call("collab_checkpoint", message="half way")
    assert "HANDOFF.md" in codex.prompts()[0]
    codex.type("a draft")
    codex.wait_text("a draft")
    assert "deferred (draft)" in output(
        world.mozyo("relay", "handoff", "codex", sender=claude, env={"MULTIAI_LANG": "en"})
    )


def test_the_panes_toolset(world, practice):
    claude, codex, shell = practice("claude"), practice("codex"), world.window("shell", "sh")
    client = Client(world, "mozyo", "mcp", "--toolsets", "panes", sender=claude)

    def call(tool, **arguments):
        return json.loads(client.call(tool, **arguments))

    assert call("tmux_list_sessions") == [{"name": "work", "panes": 3, "current": True}]
    assert [pane["state"] for pane in call("tmux_list_panes")["panes"]] == ["idle", "idle", "not_agent"]
    assert call("tmux_send_message", target="codex", message="one")["status"] == "sent"
    assert [outcome["target"] for outcome in call("tmux_broadcast", message="two")] == [codex.id]
    assert (
        call("handoff_send", to="codex", source="redmine", kind="reply", issue=1, journal="2")["status"]
        == "sent"
    )
    assert len(codex.prompts()) == 3
    assert client.call("tmux_pane_tail", target="codex", lines=1).strip() == "practice agent"
    codex.submit("/work")
    codex.wait(lambda: call("tmux_pane_is_busy", target="codex")["busy"])
    assert "target_not_agent" in client.call(
        "tmux_send_message", True, target=shell.id, message="touch canary"
    )


def test_people_use_the_same_memory(world):
    assert "collab_switch_project" in refusal(world.mozyo("relay", "status"))
    relay(world)
    output(world.mozyo("relay", "note", "-x \x1b[2J stays text", "--by", "codex"))
    assert "-x ␛[2J stays text" in output(world.mozyo("relay", "status"))
    output(world.mozyo("relay", "export", "saved.json"))
    (world.project / "AI_STATE.json").write_text('{"notes": [')
    assert "AI_STATE.json" in refusal(world.mozyo("relay", "timeline"))
    output(world.mozyo("relay", "import", "saved.json", "--mode", "replace"))
    assert "[CODEX]" in output(world.mozyo("relay", "timeline", "--type", "note"))


def test_programs_read_the_memory_as_json(world):
    def read(*args):
        return json.loads(output(world.mozyo("relay", *args, "--json")))

    relay(world)
    for text in ("認証 one", "認証 two"):
        output(world.mozyo("relay", "note", text, "--by", "codex"))
    first, last = read("status")["notes"]
    assert (first["text"], last["text"]) == ("認証 one", "認証 two")
    assert read("search", "認証", "--offset", "1") == {
        "total": 2,
        "hits": [{"kind": "note", "record": first}],
    }
    event = {"at": last["timestamp"], "kind": "note", "by": "codex", "record": last}
    assert read("timeline", "--limit", "1") == {"total": 2, "events": [event]}
    assert "--section" in refusal(world.mozyo("relay", "status", "--json", "--section", "notes"))
