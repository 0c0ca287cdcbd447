import pytest

from tests.chaos.run import run_chaos


@pytest.mark.timeout(400)
async def test_no_task_is_lost_and_no_write_is_repeated_under_faults(tmp_path):
    report = await run_chaos(tmp_path, tasks=300, faults=6, brokers=1, seed=3)
    assert report.violations == []
    assert report.figures["model calls"] >= 900
