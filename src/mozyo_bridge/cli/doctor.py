"""`doctor`."""

import os
from functools import partial
from typing import Annotated

from cyclopts import Parameter

from mozyo_bridge.actors.crew import open_crew
from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json
from mozyo_bridge.cli.status import print_sections
from mozyo_bridge.handoff import health
from mozyo_bridge.host import paths
from mozyo_bridge.setup.checks import Checks


async def doctor(
    *,
    target: Annotated[str | None, Parameter(alias="--repo")] = None,
    home: str | None = None,
    json: Json = False,
) -> int:
    """Check the whole set-up. It changes nothing, and exits 1 if something needs attention.

    ```
    mozyo doctor --repo ~/src/shop
    ```

    Parameters
    ----------
    target
        The project; by default MOZYO_REPO, or this folder.
    home
        In place of MOZYO_BRIDGE_HOME.
    """
    project = paths.repo_root(target or (None if os.environ.get("MOZYO_REPO") else "."))
    async with open_crew(home=home) as crew:
        installed = Checks(project, crew.home, crew.profiles.values())
        sections = await crew.doctor.examine(
            {
                **installed.basic(),
                "tmux": partial(health.check_tmux, crew, project),
                "agents": installed.agents,
                "screens": partial(health.check_screens, crew),
                "codex_sandbox": installed.codex_sandbox,
                "trackers": installed.trackers,
                "outbox": partial(health.check_outbox, crew),
            }
        )
    ok = all(section.healthy for section in sections.values())
    if json:
        found = {
            name: {**s.data, "status": s.status, "next_action": s.next_action} for name, s in sections.items()
        }
        front.print_json({"ok": ok, "sections": found}, pretty=True)
    else:
        print_sections(sections)
    return 0 if ok else 1
