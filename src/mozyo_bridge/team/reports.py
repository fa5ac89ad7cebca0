"""Reports: a member says how its work stands, which moves its task and reaches the conductor."""

import time

from msgspec import structs

from mozyo_bridge.actors.crew import Crew
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.message import Label, Message, Options, Outcome, Reason, Status, conclude, new_id
from mozyo_bridge.core.task import ENDINGS, Progress, Task
from mozyo_bridge.core.team import Member
from mozyo_bridge.core.text import check_size, defuse, one_line
from mozyo_bridge.host.tasks import Tasks
from mozyo_bridge.team import members


async def report(
    crew: Crew,
    status: str | None,
    detail: str,
    to: str | None = None,
    action: str | None = None,
    task: int | None = None,
) -> Outcome:
    """Update the sender's task, then tell the conductor or the colleague `to`.

    An `action` for a colleague needs no `status`, and without one the task stays as it is.
    """
    if action and not to:
        raise MozyoError("--action is for a colleague; name one with --to")
    progress = Progress.parse(status or "") if status or not action else None
    line = f"{one_line(action).strip() if action else progress}: {defuse(detail).strip()}"
    check_size(line)
    me = await members.whoami(crew)
    team = await members.current(crew, me.team if me else None)
    name = me.name if me else "outside"
    listener = to or (team.conductor if team.conductor != name else None)
    receiver = members.named(crew, team.root, listener) if listener else None
    if progress:
        _move(crew, team.root, me, task, progress, detail)
    if receiver is None:
        return _log(crew, me, f"[{name}]", line)
    marker = f"[{name}→{receiver.name}]" if to else f"[{name}]"
    return await members.tell(crew, receiver, marker, line, sender=me)


def check_holder(task: Task, member: Member | None) -> None:
    """A late word from a former holder must not move a task."""
    if not task.open:
        raise MozyoError(f"task {task.id} is {task.status} already; do no more work on it")
    if member is None or (task.team, task.holder) != (member.team, member.name):
        where = f"with {task.holder}" if task.holder else "in the queue"
        raise MozyoError(f"task {task.id} is {where}, and not yours; do no more work on it")


def _move(crew: Crew, root: str, me: Member | None, id: int | None, progress: Progress, detail: str) -> None:
    tasks = Tasks(crew.store)
    with crew.store.transaction():
        task = tasks.get(id, root) if id is not None else tasks.held_by(root, me.name) if me else None
        if task:
            check_holder(task, me)
            tasks.update(task.id, progress=progress, detail=defuse(detail).strip())
            if progress in ENDINGS:
                tasks.finish(task.id, ENDINGS[progress], detail)


def _log(crew: Crew, me: Member | None, marker: str, line: str) -> Outcome:
    """With no one to tell, the event log is the receiver."""
    label = Label("log", kind="report", marker=marker)
    message = Message(new_id(), time.time(), label, Options(), me.address if me else None, None)
    outcome = conclude(message, Status.SENT, Reason.OK, {})
    outcome = structs.replace(outcome, next_action=f"{marker} {line}"[:1000], next_action_owner="operator")
    crew.log.note(message, outcome)
    return outcome
