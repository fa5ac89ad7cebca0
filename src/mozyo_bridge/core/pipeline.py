"""A pipeline as it is written in a file, and the mistakes that such a file can hold."""

import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold

MAX_STEPS = 100
_PLACEHOLDER = re.compile(r"(?<!\$)\{\{([^{}\n]*)\}\}")  # `${{ x }}` belongs to GitHub's workflows.
_OF_THE_RUN = ("title", "branch", "run")


class Step(Struct, frozen=True, forbid_unknown_fields=True):
    """Taken by an agent (`to`), by a person (`gate`) or by the supervisor (`action`)."""

    name: Annotated[str, Meta(max_length=64)]
    to: str = ""
    gate: bool = False
    action: str = ""
    text: Annotated[str, Meta(max_length=100_000)] = ""
    after: tuple[str, ...] | str | None = None
    """By default, the step above."""
    back_to: str = ""
    """Where the work returns to if this step ends in an error."""
    rounds: Annotated[int, Meta(ge=1, le=100)] = 3
    timeout_minutes: Annotated[float, Meta(gt=0)] | None = None
    on_timeout: Literal["fail", "alert"] = "fail"

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.after,) if isinstance(self.after, str) else self.after or ()

    @property
    def placeholders(self) -> list[str]:
        return [fold(name) for name in _PLACEHOLDER.findall(self.text)]

    def filled(self, values: Mapping[str, str]) -> str:
        """In one pass, so that what a value holds is never read as a placeholder."""
        return _PLACEHOLDER.sub(lambda found: values[fold(found[1])], self.text).strip()


class Pipeline(Struct, frozen=True):
    source: str
    steps: dict[str, Step]

    def earlier(self) -> dict[str, set[str]]:
        """For each step, all that must be done before it."""
        found: dict[str, set[str]] = {}
        for name in TopologicalSorter({name: step.needs for name, step in self.steps.items()}).static_order():
            found[name] = {each for need in self.steps[name].needs for each in (need, *found[need])}
        return found

    def mistake(self, name: str, problem: str) -> MozyoError:
        return _mistake(self.source, list(self.steps).index(name) + 1, name, problem)


class _File(Struct, forbid_unknown_fields=True):
    step: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=MAX_STEPS)]


def parse(data: object, source: str) -> Pipeline:
    try:
        tables = msgspec.convert(data, _File).step
    except msgspec.ValidationError as error:
        raise MozyoError(f"{source}: {error}; a pipeline is 1 to {MAX_STEPS} [[step]] tables") from None
    steps: dict[str, Step] = {}
    for number, table in enumerate(tables, 1):
        try:
            step = _tidy(msgspec.convert(table, Step), above=tuple(steps)[-1:])
        except msgspec.ValidationError as error:
            problem = f"{error}; the keys are {', '.join(Step.__struct_fields__)}"
            raise _mistake(source, number, table.get("name"), problem) from None
        if step.name in steps:
            problem = f"step {list(steps).index(step.name) + 1} has the same name; rename one"
            raise _mistake(source, number, step.name, problem)
        steps[step.name] = step
    pipeline = Pipeline(source, steps)
    _check_steps(pipeline)
    _check_order(pipeline)
    return pipeline


def _tidy(step: Step, above: tuple[str, ...]) -> Step:
    names = {key: fold(getattr(step, key)) for key in ("name", "to", "action", "back_to")}
    return structs.replace(step, after=above if step.after is None else tuple(map(fold, step.needs)), **names)


def _check_steps(pipeline: Pipeline) -> None:
    for name, step in pipeline.steps.items():
        if not re.fullmatch(r"\w[\w -]*", name):
            raise pipeline.mistake(name, "make its name of letters, digits, spaces, `-` and `_`")
        if [bool(step.to), step.gate, bool(step.action)].count(True) != 1:
            raise pipeline.mistake(name, "give it exactly one of `to`, `gate = true` and `action`")
        if step.to and not step.text.strip():
            raise pipeline.mistake(name, "give it a `text` that tells the agent what to do")
        if step.gate and step.back_to:
            raise pipeline.mistake(name, "a gate sends nothing back; remove `back_to`")
        if unknown := [need for need in step.needs if need not in pipeline.steps]:
            known = ", ".join(pipeline.steps)
            raise pipeline.mistake(name, f"`after` names {unknown[0]!r}, but the steps are {known}")


def _check_order(pipeline: Pipeline) -> None:
    try:
        earlier = pipeline.earlier()
    except CycleError as error:
        cycle = error.args[1]
        problem = f"it is in a cycle ({' -> '.join(cycle)}); to repeat steps, use `back_to`, not `after`"
        raise pipeline.mistake(cycle[0], problem) from None
    for name, step in pipeline.steps.items():
        if step.back_to and step.back_to not in earlier[name]:
            raise pipeline.mistake(name, f"`back_to` names {step.back_to!r}; name a step that comes before")
        known = [*_OF_THE_RUN, *(f"report.{each}" for each in sorted(earlier[name]))]
        if unknown := [each for each in step.placeholders if each not in known]:
            raise pipeline.mistake(name, f"its text has {{{{{unknown[0]}}}}}; it can use {', '.join(known)}")


def _mistake(source: str, number: int, name: object, problem: str) -> MozyoError:
    return MozyoError(f"{source}, step {number}{f' ({name!s:.64})' if name else ''}: {problem}")
