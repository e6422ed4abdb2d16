"""No long-lived task of the daemon can end unseen."""

import asyncio

import httpx
import pytest

from softsensor.adapters.store.store import Store
from softsensor.config import Config
from softsensor.daemon.api.server import serving
from softsensor.daemon.service import Daemon
from tests.support.opcua_client import until
from tests.support.servers import free_port


def running(tmp_path, scenario):
    sensors = {"L": {"inputs": {"T1": {"node": "ns=2;s=T1"}}}}
    opcua = {"url": f"opc.tcp://127.0.0.1:{free_port()}"}
    config = Config.model_validate({"state_dir": tmp_path, "http": {"port": 0}, "opcua": opcua, "sensors": sensors})

    async def run():
        daemon = Daemon(config, tmp_path / "softsensor.toml", store)
        try:
            async with serving(daemon, daemon.start) as url, httpx.AsyncClient(base_url=url, trust_env=False) as http:
                await scenario(daemon, http)
        finally:
            await daemon.close()

    with Store(tmp_path, config.store) as store:
        asyncio.run(run())


def tasks_named(*beginnings):
    return [task for task in asyncio.all_tasks() if task.get_name().startswith(beginnings)]


def test_each_task_that_is_cancelled_from_within_fails_the_health_check_and_is_started_again(tmp_path):
    names = ("connection to", "second look", "retunes", "housekeeping", "lab results", "backfill")

    async def scenario(daemon, http):
        assert (await http.get("/healthz")).status_code == 200
        victims = tasks_named(*names)
        for task in victims:
            task.cancel()
        await until(lambda: len(daemon.health_problems) == len(names))
        assert (await http.get("/healthz")).status_code == 503
        assert "the task 'backfill' ended" in str((await http.get("/api/v1/status")).json()["problems"])
        await until(lambda: len(set(tasks_named(*names)) - set(victims)) == len(names))

    running(tmp_path, scenario)


def test_the_daemon_ends_if_a_task_that_cannot_be_started_again_has_ended(tmp_path):
    async def scenario(daemon, http):
        daemon.depend_on(asyncio.create_task(asyncio.sleep(0), name="listener"))
        with pytest.raises(RuntimeError, match="'listener' has ended"):
            await daemon.run(asyncio.Event())

    running(tmp_path, scenario)
