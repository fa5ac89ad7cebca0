"""An offline lab: real tmux and the real agents, in a throwaway home, against a scripted model."""

from lab.model import Model
from lab.pane import Pane
from lab.steps import Approval, Fail, Question, Say, Shell, Structured, Tool, UsageLimit
from lab.waiting import wait_until
from lab.world import World

__all__ = [
    "Approval",
    "Fail",
    "Model",
    "Pane",
    "Question",
    "Say",
    "Shell",
    "Structured",
    "Tool",
    "UsageLimit",
    "World",
    "wait_until",
]
