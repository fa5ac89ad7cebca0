"""Agent profiles: how an agent is started and recognised, and what its screen means."""

import re
from collections.abc import Callable, Collection
from enum import StrEnum
from itertools import product
from typing import Annotated, Literal

from msgspec import Meta, Struct

from mozyo_bridge.core.text import fold

_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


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


class Mentions(Struct, frozen=True, forbid_unknown_fields=True):
    """What in a prompt the agent would act on by itself, as when `@path` attaches a file."""

    pattern: str | None = None
    """A match starts at the sign. One with a group `name` counts only if that names an entry of `folders`."""
    folders: tuple[str, ...] = ()
    manifest: str | None = None
    """If set, the entries are the files of this name at any depth, and each says what it is called."""

    def disarm(self, text: str, entries: Callable[[], Collection[str]]) -> str:
        """The text with the full-width twin of each such sign, which reads the same and does nothing."""

        def twin(found: re.Match[str]) -> str:
            if name := found.groupdict().get("name"):
                # Agents differ on where a name ends, so any end of a word will do. It may follow `plugin:`.
                ends = (end.start() for end in re.finditer(r"\W|\Z", name, re.ASCII))
                spans = product({0, name.find(":") + 1}, ends)
                if not any(fold(name[start:end]) in entries() for start, end in spans):
                    return found[0]
            return found[0][0].translate(_FULL_WIDTH) + found[0][1:]

        return re.sub(self.pattern, twin, text) if self.pattern else text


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
    mentions: Mentions = Mentions()
    conversations: Conversations = Conversations()
    rules: tuple[Rule, ...] = ()

    def patterns(self) -> list[str]:
        layout = self.composer
        named = (self.process, self.hosts, layout.scrolled, layout.dialog_field, layout.placeholders)
        named_too = (self.mentions.pattern, self.conversations.title)
        return [*filter(None, named + named_too), *(rule.pattern for rule in self.rules)]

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
