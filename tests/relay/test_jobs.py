"""Jobs as two servers see them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import trio
from trio.testing import wait_all_tasks_blocked

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.paths import Home
from mozyo_bridge.host.store import Store
from mozyo_bridge.relay.jobs import Board

SERVER = """
import sys, trio
sys.modules["fcntl"] = None
from mozyo_bridge.host.paths import Home
from mozyo_bridge.relay.jobs import Board

async def main():
    board = Board(Home(sys.argv[1]))
    async with board.running():
        print(*(board.submit("consult", "codex", "why?", "/p", trio.sleep_forever) for _ in "ab"), flush=True)
        await trio.sleep(60)

trio.run(main)
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MULTIAI_LANG", "en")
    return Home(tmp_path)


def submit(board, outcome=None):
    async def work():
        if isinstance(outcome, Exception):
            raise outcome
        return outcome or await trio.sleep_forever()

    return board.submit("consult", "codex", "two\nlines", "/p", work)


async def test_outcomes_survive_a_restart(home, autojump_clock):
    first, second = Board(home), Board(home)
    async with first.running():
        done, refused, faulty, unfinished = (
            submit(first, each) for each in ("x" * 18_000 + "tail", MozyoError("no login"), KeyError(1), None)
        )
        for id in (done, refused, faulty):
            await first.wait_finished(id)
    async with second.running():
        assert "offset=18000" in await second.ai_job_status(done)
        assert (await second.ai_job_status(done, offset=18_000)).endswith("\n\ntail")
        assert (await second.ai_job_status(refused)).endswith("no login")
        assert "KeyError" in await second.ai_job_status(faulty)
        assert "server was stopped" in await second.ai_job_status(unfinished)
        assert await second.ai_job_list(1) == f"- {unfinished} [failed] consult -> CODEX / two lines"
        assert await second.ai_job_list(include_finished=False) == "No jobs."
        with pytest.raises(MozyoError, match="already ended"):
            await second.ai_job_cancel(done)
        with pytest.raises(MozyoError, match="no job"):
            await second.ai_job_status("other")
    assert not list(home.state.glob("jobs-*"))


async def test_a_third_job_waits_and_can_be_cancelled(home, autojump_clock):
    board = Board(home)
    async with board.running():
        for _ in range(3):
            id = submit(board)
            await wait_all_tasks_blocked()
        assert [job.status for job in board.newest(3)] == ["queued", "running", "running"]
        await board.ai_job_cancel(id)
        assert (board.get(id).status, board.get(id).started_at) == ("cancelled", "")


async def test_only_finished_jobs_are_forgotten(home, autojump_clock, monkeypatch):
    monkeypatch.setenv("MULTIAI_AI_JOB_HISTORY", "1")
    board = Board(home)
    async with board.running():
        oldest = submit(board)
        for _ in range(15):
            await board.wait_finished(submit(board, "done"))
        assert len(board.newest(50)) == 12
        assert board.get(oldest).status == "running"


async def test_another_process_cancels_one_job_and_dies_with_the_other(home):
    board = Board(home)
    with subprocess.Popen(
        [sys.executable, "-c", SERVER, home.path], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            cancelled, lost = server.stdout.readline().split()
            async with board.running():
                assert await board.ai_job_cancel(cancelled) == f"Cancelled job [{cancelled}]."
                assert board.get(lost).status == "running"
                server.kill()
                server.wait()
                assert "died" in await board.ai_job_status(lost)
                assert board.get(lost).status == "failed"
        finally:
            server.kill()


def test_many_can_open_a_new_store_at_once(tmp_path):
    def write(number):
        with closing(Store(Home(tmp_path / str(number // 8)))) as store:
            return store.run("INSERT INTO trusted VALUES (?, '') RETURNING path", number)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write, range(40))) == [[(str(number),)] for number in range(40)]


async def test_a_job_that_is_cancelled_as_it_starts_ends_as_cancelled(home, autojump_clock):
    board = Board(home)
    async with board.running():
        for _ in range(40):  # trio runs the job and its watcher in a random order
            board.cancel(id := submit(board))
            await board.wait_finished(id)
            assert board.get(id).status == "cancelled"
