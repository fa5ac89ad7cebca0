"""Record `tests/screens/` from the real agents: `python tests/lab/record.py [AGENT] [SCENE...]`."""

import os
import shutil
import sys
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[0] = str(HERE.parent)

from lab import camera, scenes  # noqa: E402
from lab.take import Take  # noqa: E402
from lab.world import World  # noqa: E402


def record(words):
    """Play the scenes that `words` name, or all of them. Return whether all went as written."""
    if not words:
        shutil.rmtree(camera.SCREENS, ignore_errors=True)
    passed = True
    for agent, look, scene in scenes.programme():
        if set(words) <= {agent, look.name, scene.__name__}:
            print(agent, scene.__name__, look.name, flush=True)
            with World(real=True) as world:
                try:
                    scene(Take(world, agent, look))
                except TimeoutError:
                    traceback.print_exc(limit=2)
                    passed = False
    return passed


if __name__ == "__main__":
    if not os.environ.get("MOZYO_TEST_ISOLATED"):
        os.execv(HERE / "isolated", ["isolated", sys.executable, *sys.argv])
    sys.exit(0 if record(sys.argv[1:]) else 1)
