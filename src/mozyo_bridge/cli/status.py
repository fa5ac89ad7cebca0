"""`status`."""

from collections.abc import Mapping
from functools import partial

import msgspec

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.actors.doctor import Section
from mozyo_bridge.cli import front, outbox
from mozyo_bridge.core.pane import PAIR
from mozyo_bridge.handoff.health import check_tmux
from mozyo_bridge.handoff.status import SessionStatus, survey
from mozyo_bridge.host import paths


async def status(*, repo: str | None = None, session: str | None = None, json: bool = False) -> int:
    """Show the session's agents, their states and held messages.

    ```
    mozyo status --session shop --json
    ```

    Parameters
    ----------
    repo
        The repository, whose name is the session's when this is run outside tmux.
    session
        The session; by default, this one.
    json
        Print JSON. Either way, the exit code is 1 unless both agents are running.
    """
    async with open_crew() as crew:
        found = await survey(crew, repo, session)
        sections = await crew.doctor.examine(
            {"tmux": partial(check_tmux, crew, paths.repo_root(repo), found.session)}
        )
    ok = sections["tmux"].healthy
    if json:
        front.print_json({**msgspec.to_builtins(found), "ok": ok}, pretty=True)
    else:
        _print_session(found)
        print()
        print_sections(sections)
    return 0 if ok else 1


def _print_session(found: SessionStatus) -> None:
    print(f"session: {found.session}{'' if found.exists else ' (missing)'}")
    if len(found.missing) == len(PAIR) and not any(pane.agent for pane in found.panes):
        print("  no agent windows in this session; start them with `mozyo`")
        return
    rows = [(p.window, p.name, p.target, int(p.active), p.process, p.cwd) for p in found.panes]
    front.print_table("WINDOW NAME TARGET ACTIVE PROCESS CWD", rows)
    for agent in found.missing:
        print(f"  {agent} window missing; run `mozyo`, or `mozyo init {agent}` in its pane")
    for pane in found.panes:
        if pane.agent or pane.name in PAIR:
            print(f"  {pane.name} ({pane.target}): {pane.state}")
    if found.held:
        print("held messages:")
        outbox.print_held(found.held)


def print_sections(sections: Mapping[str, Section]) -> None:
    for name, section in sections.items():
        print(f"{name}: {section.status} {section.head}".rstrip())
        for line in [*section.lines, *(f"-> {action}" for action in section.next_action)]:
            print(f"  {line}")
    print(f"\nresult: {'ok' if all(section.healthy for section in sections.values()) else 'needs attention'}")
