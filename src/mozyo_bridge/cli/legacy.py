"""The `notify-*-legacy-task` commands."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from cyclopts import Parameter

from mozyo_bridge.actors import sending
from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.cli import sends
from mozyo_bridge.cli.sends import Delivery
from mozyo_bridge.core.errors import NoTarget
from mozyo_bridge.core.message import Outcome, Status
from mozyo_bridge.handoff import legacy_queue
from mozyo_bridge.host import paths


@Parameter(name="*")
class Flags(NamedTuple):
    issue: Annotated[str, Parameter(help="The task's Redmine issue.")]
    task_id: Annotated[str, Parameter(help="The task's id in the queue.")]
    type: Annotated[str | None, Parameter(help="The task's type.")] = None
    commit: Annotated[str | None, Parameter(help="A commit to name in place of the task's.")] = None
    prompt: Annotated[
        str | None, Parameter(help="Text in place of the stock one.", allow_leading_hyphen=True)
    ] = None
    target: Annotated[str | None, Parameter(help="The receiver's pane, if not its window's.")] = None
    repo: Annotated[str | None, Parameter(help="The repository's root.")] = None
    queue: Annotated[Path | None, Parameter(help="By default, .agent_handoff/tasks.json.")] = None


async def codex(*, flags: Flags, delivery: Delivery = Delivery()) -> int:
    return await _notify("codex", flags, delivery)


async def claude(*, flags: Flags, delivery: Delivery = Delivery()) -> int:
    return await _notify("claude", flags, delivery)


async def _notify(agent: str, flags: Flags, delivery: Delivery) -> int:
    queue = paths.absolute(flags.queue or paths.repo_root(flags.repo) / ".agent_handoff/tasks.json")
    wanted = legacy_queue.Wanted(agent, flags.task_id, flags.issue, flags.type, flags.commit, flags.prompt)
    target, lines = flags.target or agent, 20 if delivery.read_lines is None else delivery.read_lines

    async def print_pane(crew: Crew) -> None:
        with suppress(NoTarget):
            print(await crew.watcher.history(await crew.find(await crew.roster(), target), lines), end="")

    async def send(crew: Crew) -> Outcome:
        roster = await crew.roster()
        message = legacy_queue.compose(roster, queue, wanted, delivery.options())
        await print_pane(crew)
        outcome = await sending.dispatch(crew, roster, message, target)
        await print_pane(crew)
        return outcome

    def show(outcome: Outcome) -> None:
        sends.print_deferral(outcome)
        if outcome.status is Status.SENT:
            print(f"notified {agent}: task={flags.task_id} target={outcome.target} read_lines={lines}")

    return await sends.conclude(send, show)
