"""What the model can be told to do. One step answers one request, whichever agent made it."""

import threading
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Step:
    """The agent stays busy until `after` is set and `delay` seconds have passed."""

    after: threading.Event | None = None
    delay: float = 0
    tokens: int = 1000  # how full the model says that the context is


@dataclass(frozen=True)
class Say(Step):
    text: str = "Noted."


@dataclass(frozen=True)
class Shell(Step):
    """An ordinary shell call: the agent's own rules decide whether it asks first."""

    command: str


@dataclass(frozen=True)
class Approval(Step):
    """A shell call that opens the permission dialog. Claude Code asks only if the command writes."""

    command: str = "touch approved"


@dataclass(frozen=True)
class Question(Step):
    """A multiple-choice question for the person."""

    text: str = "Which colour?"
    options: tuple[str, ...] = ("Red", "Blue")

    def form(self):
        options = [{"label": label, "description": f"Choose {label}"} for label in self.options]
        return {"header": "Choice", "question": self.text, "options": options}


@dataclass(frozen=True)
class Tool(Step):
    """A call to any tool. MCP tools are named `mcp__SERVER__TOOL` for both agents."""

    name: str
    arguments: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Structured(Step):
    """The answer to `--json-schema` or `--output-schema`."""

    value: object


@dataclass(frozen=True)
class Fail(Step):
    """An HTTP error. As the last step it ends the turn; otherwise the next step answers the retry."""

    status: int = 500


@dataclass(frozen=True)
class UsageLimit(Fail):
    """The account has used up its allowance for the next hour."""

    status: int = 429
