"""Run Claude Code and Codex side by side in tmux. The Python API is `mozyo_bridge.api`."""

__version__ = "1.1.0"
