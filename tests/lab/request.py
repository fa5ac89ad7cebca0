"""A request to the model, in terms that fit both APIs."""

from dataclasses import dataclass, field


@dataclass
class Request:
    agent: str
    thread: str  # the conversation
    body: dict = field(repr=False)
    main: bool  # false for titles, suggestions and the like
    history: list[str] = field(default_factory=list)  # prompts that the model has answered
    prompts: list[str] = field(default_factory=list)  # prompts since then
    tool_results: dict[str, str] = field(default_factory=dict)  # results since then, by call id

    def mark_answered(self):
        self.history += self.prompts
        self.prompts, self.tool_results = [], {}


def texts(content):
    """The text parts of a message, which both APIs give as a string or as a list of blocks."""
    return [content] if isinstance(content, str) else [block["text"] for block in content if "text" in block]
