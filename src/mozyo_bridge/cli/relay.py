"""`relay`: the shared memory, for people. Replies are in the language that MULTIAI_LANG names."""

from typing import Annotated, Literal

from cyclopts import Parameter

from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json, Text
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import defuse
from mozyo_bridge.host import paths
from mozyo_bridge.relay import handover, records, transfer
from mozyo_bridge.relay import search as finding
from mozyo_bridge.relay import status as reporting
from mozyo_bridge.relay.caller import Caller
from mozyo_bridge.relay.pages import window
from mozyo_bridge.relay.projects import Selection
from mozyo_bridge.server.wake import wake

Agent = Literal["claude", "codex"]
Project = Annotated[
    str, Parameter(alias="--repo", help="The project; by default, the nearest folder up with AI_STATE.json.")
]


def status(*, section: str = "", offset: int = 0, json: bool = False, project: Project = "") -> None:
    """Show the project's task, notes, decisions and issues.

    Parameters
    ----------
    section
        Page through one list that the overview cut short.
    offset
        Where that page starts.
    json
        Print the whole memory, with the keys of AI_STATE.json.
    """
    if not json:
        _show(reporting.status(_caller(project), "", section, offset))
    elif section or offset:
        raise MozyoError("--json prints every list whole; leave out --section and --offset")
    else:
        front.print_json(_caller(project).project.read(), pretty=True)


def search(
    query: Text, /, *, limit: int = 20, offset: int = 0, json: Json = False, project: Project = ""
) -> None:
    """Search all records and the archive.

    Parameters
    ----------
    query
        Text to find; case and full-width forms do not matter.
    limit
        Hits to show, at most 100.
    offset
        Hits to skip.
    """
    if not json:
        _show(finding.search(_caller(project), query, limit, offset))
        return
    hits, warnings = finding.find(_caller(project), query)
    for warning in warnings:
        front.warn(warning)
    shown = [{"kind": kind, "record": record} for kind, record in window(hits, offset, limit)]
    front.print_json({"total": len(hits), "hits": shown}, pretty=True)


def timeline(
    *,
    limit: int = 20,
    since: str = "",
    actor: str = "",
    type: str = "",
    json: Json = False,
    project: Project = "",
) -> None:
    """List what happened, newest first.

    Parameters
    ----------
    limit
        Events to show, at most 100.
    since
        A date, as 2027-01-31.
    actor
        claude or codex.
    type
        note, decision, issue, issue_resolved, task, task_done, pending or pending_done.
    """
    if not json:
        _show(reporting.timeline(_caller(project), limit, since, actor, type))
        return
    events = reporting.events(_caller(project), since, actor, type)
    front.print_json({"total": len(events), "events": window(events, 0, limit)}, pretty=True)


def note(text: Text, /, *, by: Agent | None = None, project: Project = "") -> None:
    """Add a note.

    Parameters
    ----------
    text
        At most 2,000 characters.
    by
        Whom to credit; by default, the project's current AI.
    """
    _show(records.add_note(_caller(project, by), text))


async def handoff(to: Agent, /, *, note: str = "", dry_run: bool = False, project: Project = "") -> None:
    """Write HANDOFF.md and wake the receiver.

    ```
    mozyo relay handoff codex --note "The parser is done; its tests are next"
    ```

    Parameters
    ----------
    to
        The agent that takes over.
    note
        A note to add first.
    dry_run
        Only preview the document.
    """
    caller = _caller(project)
    work = (
        handover.checkpoint(caller, note, to, dry_run)
        if note
        else handover.generate_handoff(caller, to, dry_run)
    )
    _show(await work)


def export(path: str = "", /, *, sessions: bool = False, project: Project = "") -> None:
    """Export the project's memory.

    Parameters
    ----------
    path
        A new file; by default, one in the project.
    sessions
        Include the session logs.
    """
    _show(transfer.export_state(_caller(project), path and str(paths.absolute(path)), sessions))


def import_(
    path: str, /, *, mode: Literal["validate", "merge", "replace"] = "validate", project: Project = ""
) -> None:
    """Check, merge or restore an export.

    Parameters
    ----------
    path
        The export.
    mode
        `replace` keeps a backup of what it replaces.
    """
    _show(transfer.import_state(_caller(project), str(paths.absolute(path)), mode))


def _caller(project: str, agent: str | None = None) -> Caller:
    if not (found := Selection().find(project)):
        raise MozyoError(
            "no AI_STATE.json here or above; give --project, or have an agent call collab_switch_project"
        )
    return Caller(found, agent, wake)


def _show(reply: str) -> None:
    print(defuse(reply))
