import copy

import numpy as np
import pytest

from softsensor.core.output.control import Publisher
from softsensor.core.records import Assay
from tests.support import toy

PLANT = toy.plant(assays=50, control={"ramp": "10min", "ok_delay": "5min"})
ROWS = 656


@pytest.fixture(scope="module")
def original():
    return toy.trained(PLANT, ROWS)


def publish(engine, minutes, publisher=None, lose=None):
    publisher = publisher or Publisher(engine.settings)
    for _ in range(minutes):
        row = int(PLANT.readings.times.searchsorted(engine.watch.last_at)) + 1
        values = PLANT.readings.values[row].copy()
        if lose is not None:
            values[lose] = np.nan
        engine.observe(toy.readings(PLANT.readings.times[row : row + 1], values))
        yield publisher.publish(engine.outlook(engine.watch.last_at))


def test_process_moves_pass_undelayed_and_ok_for_control_waits(original):
    shown = list(publish(copy.deepcopy(original), 12))
    assert [p.control_value for p in shown] == [p.value for p in shown]
    assert [p.ok_for_control for p in shown] == [False] * 5 + [True] * 7


def test_the_step_from_an_assay_is_ramped_out(original):
    engine, publisher = copy.deepcopy(original), Publisher(PLANT.settings)
    [last] = publish(engine, 1, publisher)
    [undisturbed] = publish(copy.deepcopy(engine), 1)
    engine.put_assay(
        Assay(999, last.at, last.at, last.value + 8, "hand", decision="forced"), engine.outlook(last.at).window
    )
    toy.refresh(engine)
    shown = list(publish(engine, 13, publisher))
    step = shown[0].value - undisturbed.value
    assert step > 0.5
    left = [(p.value - p.control_value) / step for p in shown]
    assert left == pytest.approx([*np.linspace(1, 0, 11), 0, 0], abs=1e-6)


def test_losing_an_input_gives_no_bump_and_sheds_control_at_once(original):
    engine, publisher = copy.deepcopy(original), Publisher(PLANT.settings)
    before = list(publish(engine, 8, publisher))
    lost = list(publish(engine, 12, publisher, lose=0))
    back = list(publish(engine, 16, publisher))
    assert [p.ok_for_control for p in [before[-1], *lost, *back[:5], back[-1]]] == [True] + [False] * 17 + [True]
    # The gap makes small steps as it moves through the window. They must not keep the large one alive.
    assert back[11].control_value == pytest.approx(back[11].value, abs=0.5)
    usual = np.abs(np.diff([p.value for p in publish(copy.deepcopy(original), 36)])).max()
    assert np.abs(np.diff([p.control_value for p in before + lost + back])).max() < 2 * usual


def test_after_a_spell_with_no_value_it_starts_from_the_last_one_written(original):
    engine, publisher = copy.deepcopy(original), Publisher(PLANT.settings)
    [last] = publish(engine, 1, publisher)
    assert {p.control_value for p in publish(engine, 9, publisher, lose=slice(None))} == {None}
    [first] = publish(engine, 1, publisher)
    assert first.control_value == pytest.approx(last.control_value)


def test_a_clamped_value_is_not_ok_for_control(original):
    publisher = Publisher(toy.settings(control={"clamp": (0, 1), "ok_delay": 0}))
    [shown] = publish(copy.deepcopy(original), 1, publisher)
    assert (shown.status, shown.control_value, shown.ok_for_control) == ("good", 1, False)


def test_control_does_not_return_while_the_ramp_from_an_old_value_is_far_from_the_estimate(original):
    publisher = Publisher(PLANT.settings)
    publisher.written = toy.START, 80.0
    shown = list(publish(copy.deepcopy(original), 17, publisher))
    assert {p.status for p in shown} == {"good"}
    assert shown[-1].ok_for_control
    assert all(p.lower <= p.control_value <= p.upper for p in shown if p.ok_for_control)


def test_after_a_failed_write_control_waits_out_its_delay_again(original):
    engine, publisher = copy.deepcopy(original), Publisher(PLANT.settings)
    assert list(publish(engine, 6, publisher))[-1].ok_for_control
    publisher.shed()
    assert [p.ok_for_control for p in publish(engine, 6, publisher)] == [False] * 5 + [True]
