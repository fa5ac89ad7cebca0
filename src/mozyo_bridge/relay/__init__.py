"""Shared memory and hand-over: the `collab_*` tools over a project's AI_STATE.json. It needs no tmux."""
