"""Install what the lab runs into `.cache/`: `python tests/lab/install.py agents|tmux|peers|relay`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"
MODULES = CACHE / "agents/node_modules"

AGENTS = {"@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.177.4"}
TMUX_VERSIONS = ("3.2a", "3.6a")
PEERS = {"hcom": "hcom", "tmux-cli": "claude-code-tools"}


def agent_program(kind):
    return MODULES / ".bin" / kind


def peer_program(name):
    return CACHE / "peers" / name / "bin" / name


def agents():
    if any(_version(package) != version for package, version in AGENTS.items()):
        pins = [f"{package}@{version}" for package, version in AGENTS.items()]
        _run("npm", "install", "--prefix", MODULES.parent, "--save-exact", "--ignore-scripts", *pins)
    # Until its install script has run, `claude` is a small launcher and tmux reports another command.
    if agent_program("claude").stat().st_size < 1_000_000:
        _run("node", MODULES / "@anthropic-ai/claude-code/install.cjs")


def tmux():
    for version in TMUX_VERSIONS:
        prefix = CACHE / f"tmux-{version}"
        if not (prefix / "bin/tmux").exists():
            _run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", f"tmux={version}")


def peers():
    for name, package in PEERS.items():
        _install_peer(name, package)
    relay()


def relay():
    _install_peer("multiai-relay-mcp", "multiai-relay-mcp==1.1.6", "mcp<2")  # it cannot start on mcp 2


def _install_peer(name, *requirements):
    program = peer_program(name)
    if not program.exists():
        _run(sys.executable, "-m", "venv", program.parents[1])
        _run(program.with_name("pip"), "install", "--quiet", *requirements)


def _version(package):
    manifest = MODULES / package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


def _run(*argv):
    subprocess.run(argv, check=True)


if __name__ == "__main__":
    installers = {installer.__name__: installer for installer in (agents, tmux, peers, relay)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="+", choices=installers)
    for what in parser.parse_args().what:
        installers[what]()
