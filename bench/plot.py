"""Draws the delivery suite's samples: `python -m bench.plot RESULTS.json PLOT.svg`."""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

AGENTS = {"claude": "Claude Code", "codex": "Codex"}
SENDERS = {
    "floor": "one tmux call, no checks",
    "mozyo warm": "mozyo, Python API",
    "mozyo mcp": "mozyo, MCP",
    "hcom": "hcom",
    "mozyo cold": "mozyo, command line",
    "sleep recipe": "send-keys; sleep; Enter",
    "tmux cli": "tmux-cli",
}


def draw(results, picture):
    series = json.loads(results.read_text())["delivery"]["series_ms"]
    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "mozyo", "font.size": 9}
    figure, plots = pyplot.subplots(1, 2, figsize=(9, 3), sharex=True, sharey=True, layout="constrained")
    for plot, (agent, title) in zip(plots, AGENTS.items(), strict=True):
        samples = [series[f"{agent}: {sender}"]["samples"] for sender in SENDERS]
        look = {"orientation": "horizontal", "patch_artist": True, "medianprops": {"color": "black"}}
        boxes = plot.boxplot(samples, whis=(0, 100), **look)["boxes"]
        for box, sender in zip(boxes, SENDERS, strict=True):
            box.set_facecolor("tab:cyan" if sender.startswith("mozyo") else "lightgrey")
        plot.set(title=title, xscale="log", xlabel="ms until the model has the message")
        plot.set_xticks(ticks := [30, 100, 300, 1000, 3000], map(str, ticks))
        plot.grid(axis="x", alpha=0.3)
    plots[0].set_yticks(range(1, len(SENDERS) + 1), SENDERS.values())
    plots[0].invert_yaxis()
    figure.savefig(picture, metadata={"Date": None})


draw(*map(Path, sys.argv[1:]))
