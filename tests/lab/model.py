"""A scripted model for both agents. What it received is the truth about what was delivered.

An agent repeats the whole conversation in every request, and repeats whole requests when it retries.
So a prompt is identified by its conversation and the prompts before it, and is recorded only once.
"""

import threading
from dataclasses import dataclass

from lab.server import Server
from lab.steps import Fail, Say
from lab.waiting import TIMEOUT


@dataclass(frozen=True)
class Received:
    text: str
    agent: str  # "claude", "codex" or "gemini"
    thread: str  # tells two agents of one kind apart
    at: float  # time.monotonic()


class Model:
    def __init__(self):
        self.prompts: list[Received] = []
        self.tool_results: list[Received] = []
        self.requests: list[dict] = []
        self._rules = []
        self._scripts = {}  # by thread, the steps that its turn has left
        self._seen = set()
        self._changed = threading.Condition()
        self._server = Server(self._answer)
        self.url = "http://{}:{}".format(*self._server.server_address)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def on(self, match, *steps):
        """Answer the requests of each turn whose prompt matches with `steps`, in order.

        `match` is a substring or a predicate on the prompt's text; the latest rule wins. A step may
        be a function that takes the `Request` and returns a step. When they run out, the model says a word.
        """
        self._rules.insert(0, (match if callable(match) else lambda text: match in text, steps))

    def wait_prompt(self, substring, timeout=TIMEOUT):
        """Return the first prompt that holds `substring`."""
        return self._wait(self.prompts, substring, timeout)

    def wait_tool_result(self, substring="", timeout=TIMEOUT):
        """Return the first tool result that holds `substring`."""
        return self._wait(self.tool_results, substring, timeout)

    def _wait(self, log, substring, timeout):
        with self._changed:
            found = self._changed.wait_for(lambda: [each for each in log if substring in each.text], timeout)
        if not found:
            raise TimeoutError(f"the model did not get {substring!r} in {timeout} s, only {log}")
        return found[0]

    def _answer(self, request, at):
        with self._changed:
            self.requests.append(request.body)
            if not request.main:
                return Say('{"title": "Lab"}'), True
            prompts = self._record(request, at)
            self._changed.notify_all()
            step, final = self._next_step(request, prompts)
        return step(request) if callable(step) else step, final

    def _record(self, request, at):
        """Log what is new in `request`, and return the new prompts."""

        def new(entries):
            unseen = {key: text for key, text in entries.items() if (request.thread, key) not in self._seen}
            self._seen.update((request.thread, key) for key in unseen)
            return [Received(text, request.agent, request.thread, at) for text in unseen.values()]

        keyed = {(*request.history, *request.prompts[: n + 1]): t for n, t in enumerate(request.prompts)}
        prompts = new(keyed)
        self.prompts += prompts
        self.tool_results += new(request.tool_results)
        return prompts

    def _next_step(self, request, prompts):
        matches = [steps for matches, steps in self._rules if any(matches(p.text) for p in prompts)]
        if matches:
            self._scripts[request.thread] = matches[0]
        elif prompts and not request.tool_results:  # a prompt beside a tool result joins the running turn
            self._scripts[request.thread] = ()
        step, *rest = self._scripts.get(request.thread) or [Say()]
        self._scripts[request.thread] = rest or ([step] if isinstance(step, Fail) else [])
        return step, not rest
