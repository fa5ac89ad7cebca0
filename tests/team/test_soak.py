"""The bench's soak, in small."""

import importlib
from pathlib import Path


async def test_no_task_is_lost_or_held_by_two(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    suite = importlib.import_module("bench.suites.soak")
    found = await suite.soak(agents=4, tasks=40, kills=6, seed=1)
    assert {fault: found[fault] for fault in suite.FAULTS if found[fault]} == {}
    assert found["agents killed"] and found["windows killed"] and found["supervisors killed"]
