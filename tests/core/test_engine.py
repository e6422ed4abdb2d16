import copy
from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.engine import EngineState
from softsensor.core.events import PlantEventChanged, RetuneDone, RetuneTurnCame
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.retune import retune
from softsensor.core.records import Assay, PlantEvent, Status
from softsensor.errors import UserError
from tests.support import toy

PLANT = toy.plant(assays=60, running={"input": "c", "above": 1})
ROWS = 716  # an assay has just been reported
NOW = PLANT.readings.times[ROWS - 1]


@pytest.fixture(scope="module")
def original():
    return toy.trained(PLANT, ROWS)


@pytest.fixture
def sensor(original):
    return copy.deepcopy(original)


def run_on(sensor, minutes, **tags):
    """Feeds the plant's next rows, with some tags overridden, and returns the last assessment."""
    first = int(PLANT.readings.times.searchsorted(sensor.now)) + 1
    rows = PLANT.readings[first : first + minutes]
    values = rows.values.copy()
    for name, value in tags.items():
        values[:, "abc".index(name)] = value
    sensor.feed(toy.readings(rows.times, values))
    return sensor.assess()


def report(sensor, value, assay_id=1000, **fields):
    sensor.report(Assay(assay_id, sensor.now, sensor.now, value, "hand", **fields))
    return sensor.fitted.outcomes[assay_id]


def restarted(sensor, settings, inputs=None):
    """The same assays and model under other settings."""
    engine = sensor.engine
    state = EngineState(paired=engine.snapshot().entries, registry=engine.registry, model=engine.fitted.model)
    other = toy.Sensor(settings, state)
    other.feed(inputs or PLANT.readings[:ROWS])
    return other


def width(assessment):
    return assessment.estimate.upper - assessment.estimate.lower


def test_with_too_few_assays_it_says_so_and_shows_no_number():
    sensor = toy.Sensor(toy.settings(min_assays=30))
    sensor.feed(PLANT.readings[:300])
    sensor.report(*toy.assays(PLANT.results[:12], sensor.now))
    assessment = sensor.assess()
    assert (assessment.status, assessment.reason, assessment.shown) == (
        "collecting",
        "collecting: 12 of 30 assays",
        None,
    )
    assert sensor.retune() == "Too few assays to train: 12 of 30."


def test_a_trained_sensor_is_good_and_near_the_truth(sensor):
    assessment = run_on(sensor, 5)
    assert assessment.status is Status.GOOD
    assert assessment.shown.value == pytest.approx(PLANT.results[45].value, abs=0.8)


def test_a_lost_input_is_named_and_widens_the_interval(sensor):
    healthy, lost = run_on(copy.deepcopy(sensor), 30), run_on(sensor, 30, a=np.nan)
    assert (lost.status, lost.causes["bad_input"]) == (Status.UNCERTAIN, "a is bad")
    assert width(lost) > 2 * width(healthy)


def test_with_every_input_stale_there_is_an_estimate_but_it_is_not_shown(sensor):
    assessment = sensor.assess(NOW + 3600)
    assert (assessment.status, assessment.shown) == (Status.BAD, None)
    assert assessment.reason == "no input is good: a is stale, b is stale, c is stale"
    assert 35 < assessment.estimate.value < 65


def test_an_input_that_is_back_is_doubted_until_its_window_fills(sensor):
    run_on(sensor, 35, b=np.nan)
    assert run_on(sensor, 3).causes["window_missing"] == "recent history is mostly missing for b"
    assert "window_missing" not in run_on(sensor, 25).causes


def test_an_input_far_from_the_data_is_uncertain(sensor):
    assert "extrapolating" in run_on(sensor, 9, a=np.linspace(17, 18, 9)).causes


def test_no_assay_for_three_usual_intervals_is_uncertain(sensor):
    assert "assay_overdue" not in run_on(sensor, 45).causes
    assert "assay_overdue" in run_on(sensor, 1).causes


def test_an_interval_wider_than_the_tolerance_is_uncertain(sensor):
    half = width(sensor.assess(NOW)) / 2
    for tolerance, status in ((1.01 * half, Status.GOOD), (0.99 * half, Status.UNCERTAIN)):
        assert restarted(sensor, PLANT.settings.model_copy(update={"tolerance": tolerance})).assess().status is status


def test_assays_that_keep_falling_on_one_side_are_drift(sensor):
    seen = []
    for count in range(8):
        estimate = run_on(sensor, 5).estimate
        assert report(sensor, estimate.upper, 1000 + count).state == "taken"
        seen.append("drift" in sensor.assess().causes)
    assert (seen[0], seen[-1]) == (False, True)


def test_a_mistyped_assay_is_held_and_once_corrected_leaves_no_trace(sensor):
    before = run_on(sensor, 5).estimate
    right = copy.deepcopy(sensor)
    report(right, before.value + 0.3)
    outcome = report(sensor, 10 * before.value)
    assert (outcome.state, bool(outcome.reason)) == ("held", True)
    assert sensor.assess(NOW + 300).estimate.value == pytest.approx(before.value, abs=0.02)
    report(sensor, before.value + 0.3, decision="corrected")
    assert sensor.assess(NOW + 300) == right.assess(NOW + 300)


def test_a_forced_assay_moves_the_value_and_a_retracted_one_is_gone(sensor):
    before = run_on(sensor, 5).estimate
    assert report(sensor, before.value + 10, decision="forced").state == "taken"
    assert sensor.assess(NOW + 300).estimate.value > before.value + 0.5
    assert report(sensor, before.value + 10, decision="retracted").state == "retracted"
    assert sensor.assess(NOW + 300).estimate == before


def test_a_stop_is_out_of_service_then_settling_and_the_next_assay_is_taken(sensor):
    stopped = run_on(sensor, 30, c=0)
    assert (stopped.status, stopped.shown) == (Status.OUT_OF_SERVICE, None)
    assert report(sensor, 90, 1001).state == "unused"
    assert run_on(sensor, 40).status is Status.SETTLING
    settled = run_on(sensor, 2)
    assert "settling" not in settled.causes
    assert report(sensor, settled.estimate.value + 4, 1002).state == "taken"


def test_back_dated_events_change_the_training_data_and_cancelling_restores_it(sensor):
    before, start = sensor.fitted, PLANT.results[10].drawn_at
    events = [
        PlantEvent(1, "excluded", start, start + 1801),
        PlantEvent(2, "maintenance", PLANT.results[20].drawn_at - 300, PLANT.results[20].drawn_at + 1, "a"),
        PlantEvent(3, "cleaning", PLANT.results[30].drawn_at - 60, PLANT.results[30].drawn_at + 60),
    ]
    for event in events:
        sensor.declare(event)
    selection = sensor.engine.snapshot().select(tuple("abc"), 60.0)
    assert [key for key, outcome in selection.outcomes.items() if outcome.state != "taken"] == [10, 11, 12, 30]
    assert np.isnan(selection.data.windows[selection.ids.index((20,)), :, 0]).sum() == 6
    for event in events:
        sensor.declare(replace(event, cancelled=True))
    assert (sensor.fitted.digest, sensor.fitted.outcomes) == (before.digest, before.outcomes)


def test_a_declared_instrument_change_keeps_the_estimate_right(sensor):
    expected = run_on(copy.deepcopy(sensor), 10).estimate.value
    sensor.declare(PlantEvent(1, "instrument_changed", NOW + 60, input="a", gain=1.03, offset=0.5))
    changed = run_on(sensor, 10, a=1.03 * PLANT.readings.values[ROWS : ROWS + 10, 0] + 0.5)
    assert changed.estimate.value == pytest.approx(expected, abs=0.3)


def test_an_instrument_change_does_not_reach_the_window_before_it_reaches_the_fit(sensor):
    before = sensor.assess().estimate
    sensor.engine.handle(PlantEventChanged(PlantEvent(1, "instrument_changed", NOW - 300, input="a", gain=1.03)))
    assert sensor.assess().estimate == before


@pytest.mark.parametrize(("gain", "offset"), [(1000, 0), (-1, 0), (1, 273)])
def test_an_instrument_in_another_unit_is_not_good_until_a_retune_and_nor_is_its_cancellation(sensor, gain, offset):
    expected = run_on(copy.deepcopy(sensor), 10).estimate.value
    change = PlantEvent(1, "instrument_changed", NOW + 60, input="a", gain=gain, offset=offset)
    sensor.declare(change)
    assert "settings_changed" in run_on(sensor, 10, a=gain * PLANT.readings.values[ROWS : ROWS + 10, 0] + offset).causes
    assert sensor.wants_a_retune
    sensor.retune()
    retuned = sensor.assess(NOW + 600)
    assert (retuned.status, retuned.estimate.value) == (Status.GOOD, pytest.approx(expected, abs=0.3))
    sensor.declare(replace(change, cancelled=True))
    assert "settings_changed" in sensor.assess(NOW + 600).causes


def test_a_step_that_spans_an_instrument_change_is_in_neither_instruments_terms(sensor):
    sensor.declare(PlantEvent(1, "instrument_changed", NOW - 90, input="a", gain=1.03))
    assert np.argwhere(np.isnan(sensor.engine.evaluate(NOW).window.cells)).tolist() == [[2, 0]]


def test_old_assays_entered_in_one_go_train_as_well_as_if_each_had_come_in_its_time(original):
    backlog = [replace(result, reported_at=NOW) for result in PLANT.results if result.reported_at <= NOW]
    estimate = toy.trained(replace(PLANT, results=backlog), ROWS).assess(NOW).estimate
    assert estimate == original.assess(NOW).estimate


def test_replicate_assays_do_not_make_the_next_one_overdue(sensor):
    sensor.report(*(replace(assay, id=assay.id + 1000) for assay in toy.assays(PLANT.results, NOW)))
    assert "assay_overdue" not in run_on(sensor, 20).causes


def test_retraining_on_the_same_data_is_declined_until_an_assay_arrives(sensor):
    assert sensor.retune() == "Nothing has changed since model 1 was trained."
    report(sensor, run_on(sensor, 5).estimate.value)
    assert not sensor.wants_a_retune
    assert sensor.retune().version == 2


def test_a_rollback_pins_the_model_and_overtakes_a_running_retune(sensor):
    report(sensor, run_on(sensor, 5).estimate.value)
    assert sensor.retune().outcome == "promoted"
    report(sensor, run_on(sensor, 15).estimate.value, 1001)
    [running] = sensor.engine.handle(RetuneTurnCame(NOW))
    sensor.decide(ModelRegistry.rolled_back)
    [dropped] = sensor.engine.handle(RetuneDone(NOW, running.job, retune(running.job), 0))
    assert ("overtook" in dropped.reason, sensor.fitted.model.record.version) == (True, 1)
    assert "held after a rollback" in sensor.retune()
    with pytest.raises(UserError, match="no earlier model"):
        sensor.decide(ModelRegistry.rolled_back)
    sensor.decide(ModelRegistry.released)
    assert sensor.retune().version == 3


def test_a_failed_retune_is_tried_again_after_a_pause_that_doubles():
    sensor = toy.Sensor(toy.settings())
    sensor.feed(PLANT.readings[:ROWS])
    sensor.run_until(NOW)
    sensor.report(*(replace(assay, value=50.0) for assay in toy.assays(PLANT.results, NOW)))
    counts = []
    for seconds in (0, 29, 30, 89, 90):
        sensor.run_until(NOW + seconds)
        counts.append(sensor.engine.retune_failures)
    assert counts == [1, 1, 2, 2, 3]


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_model_that_cannot_be_read_loses_neither_the_history_nor_a_rollback(sensor, is_pinned):
    registry = replace(sensor.engine.registry, pinned=is_pinned)
    damaged = toy.Sensor(PLANT.settings, EngineState(paired=sensor.engine.snapshot().entries, registry=registry))
    damaged.feed(PLANT.readings[:ROWS])
    assert (damaged.engine.registry, damaged.wants_a_retune) == (registry, not is_pinned)
    assert ("release it" in damaged.assess().reason) == is_pinned


def test_with_approval_a_model_waits_in_shadow():
    sensor = toy.trained(toy.plant(assays=25, approval=True))
    assert sensor.assess().reason == "model 1 waits for approval"
    assert not sensor.wants_a_retune
    with pytest.raises(UserError, match="model 1 is"):
        sensor.decide(lambda registry: registry.approved(2))
    assert sensor.engine.registry.declined(1).serving == 0
    sensor.decide(lambda registry: registry.approved(1))
    assert sensor.assess().shown


def test_changed_inputs_are_uncertain_until_a_retrain(sensor):
    rows = PLANT.readings[:ROWS]
    more = toy.readings(rows.times, np.c_[rows.values, np.cos(rows.times)])
    changed = restarted(sensor, toy.settings(inputs={"d": {}}), more)
    assessment = changed.assess()
    assert list(assessment.causes) == ["settings_changed"]
    assert assessment.estimate.value == pytest.approx(sensor.assess().estimate.value)
    assert changed.wants_a_retune
    assert changed.retune().outcome == "promoted"
    assert "settings_changed" not in changed.assess().causes
