import copy
from dataclasses import astuple, replace

import numpy as np
import pytest

from softsensor.core.engine import EngineState
from softsensor.core.events import ControlResumed, WriteFailed
from softsensor.core.output.control import ControlState, Publisher, Written
from softsensor.core.output.evaluation import Evaluations
from softsensor.core.records import Assay, Window
from tests.support import toy

CONTROL = {"ramp": "10min", "ok_delay": "5min"}
PLANT = toy.plant(assays=50, control=CONTROL)
ROWS = 656


@pytest.fixture(scope="module")
def original():
    return toy.trained(PLANT, ROWS)


def publish(sensor, minutes, lose=None):
    first = int(PLANT.readings.times.searchsorted(sensor.now)) + 1
    rows = PLANT.readings[first : first + minutes]
    values = rows.values.copy()
    if lose is not None:
        values[:, lose] = np.nan
    return sensor.feed(toy.readings(rows.times, values))


def started(original, written=None, **control):
    """The sensor as if it had just been started, with `written` the last value that the control system got."""
    engine = original.engine
    state = EngineState(paired=engine.snapshot().entries, registry=engine.registry, model=engine.fitted.model)
    sensor = toy.Sensor(toy.settings(control=CONTROL | control), state)
    sensor.feed(PLANT.readings[:ROWS])
    sensor.send(ControlResumed(ControlState(), written, sensor.now))
    return sensor


def test_process_moves_pass_undelayed_and_ok_for_control_waits(original):
    shown = publish(started(original), 12)
    assert [p.control_value for p in shown] == [p.value for p in shown]
    assert [p.ok_for_control for p in shown] == [False] * 5 + [True] * 7


def test_the_step_from_an_assay_is_ramped_out(original):
    sensor = started(original)
    [last] = publish(sensor, 1)
    [undisturbed] = publish(copy.deepcopy(sensor), 1)
    sensor.report(Assay(999, last.at, last.at, last.value + 8, "hand", decision="forced"))
    shown = publish(sensor, 13)
    step = shown[0].value - undisturbed.value
    assert step > 0.5
    left = [(p.value - p.control_value) / step for p in shown]
    assert left == pytest.approx([*np.linspace(1, 0, 11), 0, 0], abs=1e-6)


def test_a_change_of_inputs_gives_no_bump_while_an_analyser_or_a_transition_corrects_the_value(original):
    seen = original.engine.evaluate(original.now)
    plain = seen.assessment.estimate
    corrected = replace(seen.assessment, estimate=replace(plain, value=plain.value + 2))
    publisher = Publisher(PLANT.settings)

    def control_value(at, inputs):
        windows = Window(inputs, seen.window.step, seen.window.cells[None])
        correction, no_grade, no_outlook = np.array([2.0]), np.zeros((1, 2)), np.zeros((1, 0))
        now = Evaluations(np.array([at]), [corrected], windows, original.fitted, 0, correction, no_grade, no_outlook)
        return publisher.publish(now)[0].control_value

    before = control_value(original.now, ("a", "b", "c"))
    assert control_value(original.now + 60, ("a", "b", "d")) == pytest.approx(before, abs=0.05)


def test_losing_an_input_gives_no_bump_and_sheds_control_once_it_matters(original):
    sensor = started(original)
    before = publish(sensor, 8)
    lost = publish(sensor, 12, lose=0)
    back = publish(sensor, 16)
    assert [p.ok_for_control for p in (before[-1], lost[0], *lost[5:], *back[:5])] == [True] * 2 + [False] * 12
    # The gap makes small steps as it moves through the window. They must not keep the large one alive.
    assert back[11].control_value == pytest.approx(back[11].value, abs=0.5)
    usual = np.abs(np.diff([p.value for p in publish(started(original), 36)])).max()
    assert np.abs(np.diff([p.control_value for p in before + lost + back])).max() < 2 * usual


def test_after_a_spell_with_no_value_it_starts_from_the_last_one_written(original):
    sensor = started(original)
    [last] = publish(sensor, 1)
    assert {p.control_value for p in publish(sensor, 9, lose=slice(None))} == {None}
    [first] = publish(sensor, 1)
    assert first.control_value == pytest.approx(last.control_value)


def test_a_clamped_value_is_not_ok_for_control(original):
    [shown] = publish(started(original, clamp=(0, 1), ok_delay=0), 1)
    assert (shown.status, shown.control_value, shown.ok_for_control) == ("good", 1, False)


def test_control_does_not_return_while_the_ramp_from_an_old_value_is_far_from_the_estimate(original):
    shown = publish(started(original, Written(toy.START, 80.0)), 17)
    assert {p.status for p in shown} == {"good"}
    assert shown[-1].ok_for_control
    assert all(p.lower <= p.control_value <= p.upper for p in shown if p.ok_for_control)


def test_after_a_failed_write_control_waits_out_its_delay_again(original):
    sensor = started(original)
    assert publish(sensor, 6)[-1].ok_for_control
    sensor.send(WriteFailed())
    assert [p.ok_for_control for p in publish(sensor, 6)] == [False] * 5 + [True]


def test_one_batch_of_samples_gives_what_they_give_one_at_a_time(original):
    rows = PLANT.readings[ROWS : ROWS + 60]
    values = rows.values.copy()
    values[10:25, 0] = values[40:44] = np.nan
    rows = toy.readings(rows.times, values)
    sensor = started(original)
    singly = [astuple(sensor.feed(rows[row : row + 1])[0]) for row in range(len(rows))]
    assert [pytest.approx(astuple(shown)) for shown in started(original).feed(rows)] == singly
