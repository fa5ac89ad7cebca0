"""How a run of a pipeline moves on.

Each step has a state, and `_TABLE` holds every way in which it can change. An event that has no row
changes nothing, so a late report or a second approval is harmless. The run's own state is read off
its steps. Sending work back resets the step that it returns to and all that follow from that one,
gates included: an approval never covers work that was done after it.
"""

import re
from enum import StrEnum
from typing import Any

from msgspec import Struct, structs

from mozyo_bridge.core.pipeline import Pipeline
from mozyo_bridge.core.text import fold

_MAX_REPORT = 20_000


class State(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    WAITING = "waiting"
    """At a gate."""
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Event(StrEnum):
    START = "start"
    ASK = "ask"
    COMPLETE = "complete"
    ERROR = "error"
    APPROVE = "approve"
    ABORT = "abort"
    """It ran out of time, or cannot be carried out."""
    RESET = "reset"
    CANCEL = "cancel"


_TABLE = {
    (State.PENDING, Event.START): State.RUNNING,
    (State.PENDING, Event.ASK): State.WAITING,
    (State.PENDING, Event.CANCEL): State.CANCELLED,
    (State.RUNNING, Event.COMPLETE): State.DONE,
    (State.RUNNING, Event.ERROR): State.FAILED,
    (State.RUNNING, Event.ABORT): State.FAILED,
    (State.RUNNING, Event.RESET): State.PENDING,
    (State.RUNNING, Event.CANCEL): State.CANCELLED,
    (State.WAITING, Event.APPROVE): State.DONE,
    (State.WAITING, Event.ABORT): State.FAILED,
    (State.WAITING, Event.RESET): State.PENDING,
    (State.WAITING, Event.CANCEL): State.CANCELLED,
    (State.DONE, Event.RESET): State.PENDING,
    (State.FAILED, Event.RESET): State.PENDING,
}


class Progress(Struct, frozen=True):
    state: State = State.PENDING
    round: int = 0
    """How often it has been started."""
    errors: int = 0
    task: int | None = None
    agent: str | None = None
    since: float | None = None
    """When its time began to run. Waiting for a free agent does not count."""
    late: bool = False
    report: str = ""
    findings: str = ""
    """Why the work came back to it."""


class Run(Struct, frozen=True):
    id: int
    team: str
    title: str
    pipeline: Pipeline
    """A copy, so that editing the file cannot take a gate out of a run."""
    steps: dict[str, Progress]
    notices: tuple[str, ...] = ()
    """What the person has yet to be told."""
    dropped: tuple[int, ...] = ()
    """Cancelled tasks whose agents have yet to be told."""

    @property
    def state(self) -> State:
        states = {step.state for step in self.steps.values()}
        order = (State.FAILED, State.CANCELLED, State.WAITING, State.RUNNING)
        rest = State.DONE if states == {State.DONE} else State.RUNNING
        return next((state for state in order if state in states), rest)

    @property
    def ended(self) -> bool:
        return self.state not in (State.RUNNING, State.WAITING)

    @property
    def branch(self) -> str:
        words = re.findall("[a-z0-9]+", fold(self.title))
        return "-".join([f"feature/run-{self.id}", *words])[:60].rstrip("-")

    def those(self, *states: State) -> list[str]:
        return [name for name, step in self.steps.items() if step.state in states]

    def having(self, name: str, **changes: Any) -> "Run":
        return structs.replace(self, steps=self.steps | {name: structs.replace(self.steps[name], **changes)})

    def text(self, name: str) -> str:
        values = {f"report.{each}": _report(step) for each, step in self.steps.items()}
        values |= {"title": self.title, "branch": self.branch, "run": str(self.id)}
        return f"{self.pipeline.steps[name].filled(values)}\n\n{self.steps[name].findings}".strip()


def begin(id: int, team: str, title: str, pipeline: Pipeline) -> Run:
    return Run(id, team, title, pipeline, dict.fromkeys(pipeline.steps, Progress()))


def advance(run: Run, now: float) -> Run:
    """Act on the timeouts that have passed, and start each step whose turn it is."""
    for name, step in run.pipeline.steps.items():
        at, limit = run.steps[name], step.timeout_minutes
        if at.state is State.PENDING and all(run.steps[need].state is State.DONE for need in step.needs):
            fresh = {"round": at.round + 1, "task": None, "late": False, "since": None if step.to else now}
            run = apply(run.having(name, **fresh), name, Event.ASK if step.gate else Event.START)
        elif now >= _deadline(run, name):
            late = f"took more than {limit:g} min"
            if step.on_timeout == "fail":
                run = apply(run, name, Event.ABORT, f"it {late}")
            else:
                run = _notice(run.having(name, late=True), f"is overdue: step {name} {late}, and goes on")
    return run


def next_deadline(run: Run) -> float:
    return min(_deadline(run, name) for name in run.steps)


def apply(run: Run, name: str, event: Event, report: str = "") -> Run:
    if (run.steps[name].state, event) not in _TABLE:
        return run
    step, errors = run.pipeline.steps[name], run.steps[name].errors + (event is Event.ERROR)
    run = _move(run.having(name, report=report[: _MAX_REPORT + 1], errors=errors), event, name)
    if event is Event.ERROR and step.back_to:
        if errors < step.rounds:
            return _send_back(run, name)
        report = f"round {errors} of {step.rounds} ended with: {report}"
    match run.steps[name].state:
        case State.FAILED:
            return _notice(cancel(run), f"failed at step {name}: {report:.300}")
        case State.WAITING:
            return _notice(run, f"waits at gate {name}: `mozyo pipeline approve {run.id}` lets it pass")
    return _notice(run, "is done") if run.ended else run


def cancel(run: Run) -> Run:
    return _move(run, Event.CANCEL, *run.steps)


def _send_back(run: Run, name: str) -> Run:
    target = run.pipeline.steps[name].back_to
    following = [each for each, earlier in run.pipeline.earlier().items() if target in earlier]
    findings = f"Step {name} sent this back. Its findings:\n{_report(run.steps[name])}"
    return _move(run.having(target, findings=findings), Event.RESET, target, *following)


def _move(run: Run, event: Event, *names: str) -> Run:
    for name in names:
        state = run.steps[name].state
        run = run.having(name, state=_TABLE.get((state, event), state))
    return run


def _deadline(run: Run, name: str) -> float:
    at, minutes = run.steps[name], run.pipeline.steps[name].timeout_minutes
    if minutes is None or at.since is None or at.late or at.state not in (State.RUNNING, State.WAITING):
        return float("inf")
    return at.since + 60 * minutes


def _notice(run: Run, news: str) -> Run:
    return structs.replace(run, notices=(*run.notices, f"run {run.id} ({run.title:.60}) {news}"))


def _report(step: Progress) -> str:
    if len(step.report) <= _MAX_REPORT:
        return step.report
    rest = f"; `mozyo task show {step.task}` has the rest" if step.task else ""
    return f"{step.report[:_MAX_REPORT]}\n[cut short{rest}]"
