import asyncio

import pytest

from softsensor.adapters import supervision
from softsensor.adapters.supervision import SupervisedTask
from tests.support.opcua_client import until


class StrayCancellation(asyncio.CancelledError):
    pass


@pytest.mark.parametrize("ending", [None, RuntimeError, StrayCancellation])
def test_a_task_that_ends_in_any_way_is_logged_shown_and_started_again(ending, monkeypatch, caplog):
    monkeypatch.setattr(supervision, "RESTART_AFTER", 0)
    starts = []

    async def work():
        starts.append(1)
        if len(starts) > 1:
            await asyncio.Event().wait()
        if ending:
            raise ending

    async def scenario():
        task = SupervisedTask("chore", work)
        task.start()
        assert task.problem == ""
        await until(lambda: len(starts) == 2)
        assert "'chore' ended" in task.problem
        monkeypatch.setattr(supervision, "HEALTHY_AFTER", 0)
        await task.stop()
        assert (task.problem, len(asyncio.all_tasks())) == ("", 1)

    asyncio.run(scenario())
    assert [record.levelname for record in caplog.records] == ["ERROR"]
