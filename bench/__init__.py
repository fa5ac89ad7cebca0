"""Benchmarks, run in the test lab. Each module in `suites/` is one suite."""

import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.append(str(TESTS))  # for `lab`
