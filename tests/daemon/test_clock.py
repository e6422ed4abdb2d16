import asyncio
import time
from types import SimpleNamespace

from softsensor.config import SensorConfig
from softsensor.core.times import iso
from softsensor.daemon.clock import WallClock
from softsensor.daemon.sampling.link import Link
from tests.support import live_toy
from tests.support.stored import DAY, noisy_samples


def test_when_the_system_clock_steps_back_ours_creeps_on_and_the_pace_is_untouched():
    step = [0.0]
    clock = WallClock(system_time=lambda: time.time() + step[0])
    before, paced = clock.now(), clock.pace()
    step[0] = -3600
    asyncio.run(clock.wait(paced + 0.05))
    assert before < clock.now() < before + clock.pace() - paced
    assert 3500 < clock.ahead <= 3600
    step[0] = 86400
    assert clock.now() > before + 86400
    assert clock.pace() < paced + 3600


def test_a_restart_never_reuses_a_stored_time():
    stored_until = time.time() + 600
    assert WallClock(stored_until).now() >= stored_until


def test_lateness_brings_no_burst_and_is_counted():
    runner = SimpleNamespace(settings=SensorConfig(sample_period=5, inputs={"T1": {"node": "ns=2;s=T1"}}))
    link = Link(runner, {"": None}, None)
    assert [(link.advance(pace), link.due) for pace in (1002, 1005.25, 1031)] == [(0, 1005), (0.25, 1010), (0, 1035)]
    assert link.missed_samples == 4


def test_a_daemon_whose_clock_had_leapt_ahead_goes_back_by_itself(tmp_path):
    with live_toy.server(tmp_path, secure=False) as plc:
        daemon = live_toy.daemon(tmp_path, plc)
        with daemon.open_store() as store:
            store.samples.append(noisy_samples(20, time.time() + 365 * DAY, sensor="toy"))
        with daemon:
            daemon.wait_for(lambda view: view["at"] and view["at"] < iso(time.time() + 60) and view["value"])
            assert "365 d ahead" in daemon.log()
