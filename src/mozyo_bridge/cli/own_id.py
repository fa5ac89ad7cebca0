"""`id`, which needs none of what the other pane commands load."""

import os

from mozyo_bridge.core.errors import MozyoError


def own_id() -> None:
    if not (pane := os.environ.get("TMUX_PANE")):
        raise MozyoError("TMUX_PANE is not set; run this inside tmux")
    print(pane)
