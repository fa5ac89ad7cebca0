"""Agent profiles: how an agent is started and recognised, and what its screen means."""

import re
from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct


class State(StrEnum):
    IDLE = "idle"
    BUSY = "busy"
    DRAFT = "draft"
    DIALOG = "dialog"
    OVERLAY = "overlay"
    SHELL_MODE = "shell_mode"
    STARTING = "starting"
    RATE_LIMITED = "rate_limited"
    INPUT_OFF = "input_off"
    TOO_SMALL = "too_small"
    UNKNOWN = "unknown"
    NOT_AGENT = "not_agent"
    DEAD = "dead"


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """`pattern`, found in `zone`, means `state`.

    `above` and `below` are the rows next to the composer; `screen` applies only when there is none.
    """

    state: State
    zone: Literal["title", "above", "below", "screen"]
    pattern: str


class Layout(Struct, frozen=True, forbid_unknown_fields=True):
    """How the composer is drawn. Prompts are two cells wide, as is the indent of later rows."""

    prompt: str
    shell_prompt: str | None = None
    margin: Annotated[int, Meta(ge=0)] = 0
    border: str | tuple[str, ...] = "─"
    max_rows: Annotated[int, Meta(ge=1)] | None = None
    needs_border: bool = False
    needs_cursor: bool = False
    needs_placeholder: bool = False
    scrolled: str | None = None
    dialog_field: str | None = None
    placeholders: str | None = None
    dim_placeholder: bool = True


class Input(Struct, frozen=True, forbid_unknown_fields=True):
    submit: Literal["Enter", "Tab"] = "Enter"
    submit_busy: Literal["Enter", "Tab"] | None = None
    pause: Annotated[float, Meta(ge=0, le=5)] = 0
    kill: str = "\x15"
    tab: str = "\t"
    min_height: int = 0

    def submit_key(self, *, busy: bool) -> str:
        return self.submit_busy if busy and self.submit_busy else self.submit


class Conversations(Struct, frozen=True, forbid_unknown_fields=True):
    """How a team follows, clears and resumes the agent's conversations."""

    arguments: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()
    clear: str | None = None
    title: str | None = None
    status_line: bool = False
    home: str = "~"
    home_variable: str = ""
    transcripts: str | None = None
    format: Literal["claude", "codex"] = "claude"


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    process: str
    composer: Layout
    command: tuple[str, ...] = ()
    install: str = ""
    tested: str = ""
    hosts: str | None = None
    input: Input = Input()
    conversations: Conversations = Conversations()
    rules: tuple[Rule, ...] = ()

    def patterns(self) -> list[str]:
        layout = self.composer
        named = (self.process, self.hosts, layout.scrolled, layout.dialog_field, layout.placeholders)
        return [*filter(None, (*named, self.conversations.title)), *(rule.pattern for rule in self.rules)]

    def runs_as(self, command_line: str) -> bool:
        """Only the program counts, or an interpreter's script: `less notes/claude` is no agent."""
        if not re.match(r"(?i)(/.*?/|\S*/)?(node|bun|deno|python[\d.]*) ", command_line):
            # An absolute path may hold spaces.
            command_line = re.split(" (?=[-/.])" if command_line.startswith("/") else " ", command_line)[0]
        return re.search(self.process, command_line) is not None

    def may_run_in(self, command: str) -> bool:
        return self.hosts is not None and re.fullmatch(self.hosts, command) is not None


def is_shell(command_line: str) -> bool:
    return (
        re.match(r"-?(\S*/)?(sh|[abdkz]?a?sh|t?csh|mksh|fish|nu|pwsh|xonsh)( |$)", command_line) is not None
    )
