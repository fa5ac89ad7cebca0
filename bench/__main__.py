"""Measure mozyo beside its peers, offline."""

import argparse
import importlib
import json
import os
import pkgutil
import platform
import sys
from pathlib import Path

from bench import TESTS, suites
from bench.report import Report
from lab import World


def main():
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    listed = f"{', '.join(names)} (default: all but {', '.join(suites.ONLY_BY_NAME)})"
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=listed)
    parser.add_argument("--quick", action="store_true", help="take few samples")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample to FILE")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no suite named {', '.join(unknown)}; choose from {', '.join(names)}")
    if not os.environ.get("MOZYO_TEST_ISOLATED"):
        os.execv(TESTS / "lab/isolated", ["isolated", sys.executable, "-m", "bench", *sys.argv[1:]])

    results = {"machine": machine()}
    print(results["machine"])
    for name in options.suites or [name for name in names if name not in suites.ONLY_BY_NAME]:
        suite = importlib.import_module(f"bench.suites.{name}")
        print(f"\n{name}: {suite.__doc__.splitlines()[0]}", flush=True)
        report = Report()
        suite.run(report, options.quick)
        print(report, flush=True)
        results[name] = report.as_json()
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")


def machine():
    with World() as world:
        tmux = world.tmux("-V")
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}, load {os.getloadavg()[0]:.1f}, Python {platform.python_version()}, {tmux}"


main()
