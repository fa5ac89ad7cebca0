"""The programs `mozyo` and `mozyo-bridge`."""

import gc
import sys


def main() -> None:
    # Imports make no garbage worth looking for. `cli.loop` turns the collector back on.
    gc.disable()
    from mozyo_bridge.cli.app import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
