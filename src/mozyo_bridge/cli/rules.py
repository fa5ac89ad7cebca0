"""`rules install` and `rules status`."""

from typing import Annotated

import msgspec
from cyclopts import Parameter

from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json
from mozyo_bridge.host.paths import Home
from mozyo_bridge.setup import rules

HomeFlag = Annotated[
    str | None, Parameter(help="The rules store; by default MOZYO_BRIDGE_HOME, or ~/.mozyo_bridge.")
]


def install(*, home: HomeFlag = None) -> None:
    """Install the workflow rules. A preset with other text is first copied to a backup."""
    print("\n".join(rules.install(Home(home))) or "rules: already up to date")


def status(*, home: HomeFlag = None, json: Json = False) -> int:
    """Compare the installed rules with the packaged ones. The exit code is 1 if any differs."""
    presets = rules.status(Home(home))
    if json:
        front.print_json(presets, pretty=True)
    else:
        front.print_table("PRESET STATUS INSTALLED PACKAGED PATH", map(msgspec.structs.astuple, presets))
    return 0 if all(preset.status == "ok" for preset in presets) else 1
