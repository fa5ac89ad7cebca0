"""Install what the lab runs into `.cache/`: `install.py agents|gemini|tmux|peers|relay`."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / ".cache"
MODULES = CACHE / "agents/node_modules"
GEMINI_MODULES = CACHE / "gemini/node_modules"

AGENTS = {"@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.177.4"}
GEMINI = {"@google/gemini-cli": "0.72.0"}
TMUX_VERSIONS = ("3.2a", "3.6a")
PEERS = {"hcom": "hcom", "tmux-cli": "claude-code-tools"}


def agent_program(kind):
    return (GEMINI_MODULES if kind == "gemini" else MODULES) / ".bin" / kind


def peer_program(name):
    return CACHE / "peers" / name / "bin" / name


def agents():
    _install_pinned(AGENTS, MODULES)
    # Until its install script has run, `claude` is a small launcher and tmux reports another command.
    if agent_program("claude").stat().st_size < 1_000_000:
        _run("node", MODULES / "@anthropic-ai/claude-code/install.cjs")


def gemini():
    _install_pinned(GEMINI, GEMINI_MODULES)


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


def _install_pinned(versions, modules):
    if any(_version(modules / package) != version for package, version in versions.items()):
        pins = [f"{package}@{version}" for package, version in versions.items()]
        _run("npm", "install", "--prefix", modules.parent, "--save-exact", "--ignore-scripts", *pins)


def _version(package):
    manifest = package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


def _run(*argv):
    subprocess.run(argv, check=True)


if __name__ == "__main__":
    installers = {installer.__name__: installer for installer in (agents, gemini, tmux, peers, relay)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="+", choices=installers)
    for what in parser.parse_args().what:
        installers[what]()
