import copy
from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.engine import Engine
from softsensor.core.lifecycle.refit import Model
from softsensor.core.lifecycle.retune import retune
from softsensor.core.records import Assay, PlantEvent, Status
from softsensor.core.signals.history import cut_window
from softsensor.errors import UserError
from tests.support import toy

PLANT = toy.plant(assays=60, running={"input": "c", "above": 1})
ROWS = 716  # an assay has just been reported
NOW = PLANT.readings.times[ROWS - 1]


@pytest.fixture(scope="module")
def original():
    return toy.trained(PLANT, ROWS)


@pytest.fixture
def engine(original):
    return copy.deepcopy(original)


def run_on(engine, minutes, **tags):
    """Feeds the plant's next rows, with some tags overridden, and returns the last assessment."""
    first = int(PLANT.readings.times.searchsorted(engine.watch.last_at)) + 1
    rows = PLANT.readings[first : first + minutes]
    values = rows.values.copy()
    for name, value in tags.items():
        values[:, "abc".index(name)] = value
    engine.observe(toy.readings(rows.times, values))
    return engine.outlook(rows.times[-1]).assessment


def report(engine, value, assay_id=1000, **fields):
    at = engine.watch.last_at
    assay = Assay(assay_id, at, at, value, "hand", **fields)
    engine.put_assay(assay, replace(engine.outlook(at).window, cells=engine.history.cells(at, engine.watch.holds)))
    toy.refresh(engine)
    return engine.fitted.outcomes[assay_id]


def width(assessment):
    return assessment.estimate.upper - assessment.estimate.lower


def test_with_too_few_assays_it_says_so_and_shows_no_number():
    engine = Engine(toy.settings(min_assays=30))
    screened = engine.observe(PLANT.readings[:300])
    for index, result in enumerate(PLANT.results[:12]):
        window = cut_window(engine.settings, screened, result.drawn_at, engine.watch.holds)
        engine.put_assay(Assay(index, result.drawn_at, result.reported_at, result.value, "hand"), window)
    toy.refresh(engine)
    assessment = engine.outlook(screened.times[-1]).assessment
    assert (assessment.status, assessment.reason, assessment.shown) == (
        "collecting",
        "collecting: 12 of 30 assays",
        None,
    )
    assert engine.why_not_retune() == "Too few assays to train: 12 of 30."


def test_a_trained_sensor_is_good_and_near_the_truth(engine):
    assessment = run_on(engine, 5)
    assert assessment.status is Status.GOOD
    assert assessment.shown.value == pytest.approx(PLANT.results[45].value, abs=0.8)


def test_a_lost_input_is_named_and_widens_the_interval(engine):
    healthy, lost = run_on(copy.deepcopy(engine), 30), run_on(engine, 30, a=np.nan)
    assert (lost.status, lost.causes["bad_input"]) == (Status.UNCERTAIN, "a is bad")
    assert width(lost) > 2 * width(healthy)


def test_with_every_input_stale_there_is_an_estimate_but_it_is_not_shown(engine):
    assessment = engine.outlook(NOW + 3600).assessment
    assert (assessment.status, assessment.shown) == (Status.BAD, None)
    assert assessment.reason == "no input is good: a is stale, b is stale, c is stale"
    assert 35 < assessment.estimate.value < 65


def test_an_input_that_is_back_is_doubted_until_its_window_fills(engine):
    run_on(engine, 35, b=np.nan)
    assert run_on(engine, 3).causes["window_missing"] == "recent history is mostly missing for b"
    assert "window_missing" not in run_on(engine, 25).causes


def test_an_input_far_from_the_data_is_uncertain(engine):
    assert "extrapolating" in run_on(engine, 9, a=np.linspace(25, 26, 9)).causes


def test_no_assay_for_three_usual_intervals_is_uncertain(engine):
    assert "assay_overdue" not in run_on(engine, 45).causes
    assert "assay_overdue" in run_on(engine, 1).causes


def test_an_interval_wider_than_the_tolerance_is_uncertain(engine):
    half = width(engine.outlook(NOW).assessment) / 2
    for tolerance, status in ((1.01 * half, Status.GOOD), (0.99 * half, Status.UNCERTAIN)):
        engine.settings = engine.settings.model_copy(update={"tolerance": tolerance})
        assert engine.outlook(NOW).assessment.status is status


def test_assays_that_keep_falling_on_one_side_are_drift(engine):
    seen = []
    for count in range(8):
        estimate = run_on(engine, 5).estimate
        assert report(engine, estimate.upper, 1000 + count).state == "taken"
        seen.append("drift" in engine.outlook(engine.watch.last_at).assessment.causes)
    assert (seen[0], seen[-1]) == (False, True)


def test_a_mistyped_assay_is_held_and_once_corrected_leaves_no_trace(engine):
    before = run_on(engine, 5).estimate
    right = copy.deepcopy(engine)
    report(right, before.value + 0.3)
    outcome = report(engine, 10 * before.value)
    assert (outcome.state, bool(outcome.reason)) == ("held", True)
    assert engine.outlook(NOW + 300).assessment.estimate.value == pytest.approx(before.value, abs=0.02)
    report(engine, before.value + 0.3, decision="corrected")
    assert engine.outlook(NOW + 300).assessment == right.outlook(NOW + 300).assessment


def test_a_forced_assay_moves_the_value_and_a_retracted_one_is_gone(engine):
    before = run_on(engine, 5).estimate
    assert report(engine, before.value + 10, decision="forced").state == "taken"
    assert engine.outlook(NOW + 300).assessment.estimate.value > before.value + 0.5
    assert report(engine, before.value + 10, decision="retracted").state == "retracted"
    assert engine.outlook(NOW + 300).assessment.estimate == before


def test_a_stop_is_out_of_service_then_settling_and_the_next_assay_is_taken(engine):
    stopped = run_on(engine, 30, c=0)
    assert (stopped.status, stopped.shown) == (Status.OUT_OF_SERVICE, None)
    assert report(engine, 90, 1001).state == "unused"
    assert run_on(engine, 40).status is Status.SETTLING
    settled = run_on(engine, 2)
    assert "settling" not in settled.causes
    assert report(engine, settled.estimate.value + 4, 1002).state == "taken"


def test_back_dated_events_change_the_training_data_and_cancelling_restores_it(engine):
    before, start = engine.fitted, PLANT.results[10].drawn_at
    events = [
        PlantEvent(1, "excluded", start, start + 1801),
        PlantEvent(2, "maintenance", PLANT.results[20].drawn_at - 300, PLANT.results[20].drawn_at + 1, "a"),
        PlantEvent(3, "cleaning", PLANT.results[30].drawn_at - 60, PLANT.results[30].drawn_at + 60),
    ]
    for event in events:
        engine.put_event(event)
    selection = engine.ledger().select(engine.inputs, 60.0)
    assert [key for key, outcome in selection.outcomes.items() if outcome.state != "taken"] == [10, 11, 12, 30]
    assert np.isnan(selection.data.windows[selection.ids.index(20), :, 0]).sum() == 6
    for event in events:
        engine.put_event(replace(event, cancelled=True))
    toy.refresh(engine)
    assert (engine.fitted.digest, engine.fitted.outcomes) == (before.digest, before.outcomes)


def test_a_declared_instrument_change_keeps_the_estimate_right(engine):
    expected = run_on(copy.deepcopy(engine), 10).estimate.value
    engine.put_event(PlantEvent(1, "instrument_changed", NOW + 60, input="a", gain=1.03, offset=0.5))
    toy.refresh(engine)
    changed = run_on(engine, 10, a=1.03 * PLANT.readings.values[ROWS : ROWS + 10, 0] + 0.5)
    assert changed.estimate.value == pytest.approx(expected, abs=0.3)


def test_an_instrument_change_does_not_reach_the_window_before_it_reaches_the_fit(engine):
    before = engine.outlook(NOW).assessment.estimate
    engine.put_event(PlantEvent(1, "instrument_changed", NOW - 300, input="a", gain=1.03))
    assert engine.outlook(NOW).assessment.estimate == before


@pytest.mark.parametrize(("gain", "offset"), [(1000, 0), (-1, 0), (1, 273)])
def test_an_instrument_in_another_unit_is_not_good_until_a_retune_and_nor_is_its_cancellation(engine, gain, offset):
    expected = run_on(copy.deepcopy(engine), 10).estimate.value
    change = PlantEvent(1, "instrument_changed", NOW + 60, input="a", gain=gain, offset=offset)
    engine.put_event(change)
    toy.refresh(engine)
    assert "settings_changed" in run_on(engine, 10, a=gain * PLANT.readings.values[ROWS : ROWS + 10, 0] + offset).causes
    assert engine.retune_is_urgent
    toy.train_now(engine)
    retuned = engine.outlook(NOW + 600).assessment
    assert (retuned.status, retuned.estimate.value) == (Status.GOOD, pytest.approx(expected, abs=0.3))
    engine.put_event(replace(change, cancelled=True))
    assert "settings_changed" in engine.outlook(NOW + 600).assessment.causes


def test_a_step_that_spans_an_instrument_change_is_in_neither_instruments_terms(engine):
    engine.put_event(PlantEvent(1, "instrument_changed", NOW - 90, input="a", gain=1.03))
    toy.refresh(engine)
    assert np.argwhere(np.isnan(engine.outlook(NOW).window.cells)).tolist() == [[2, 0]]


def test_old_assays_entered_in_one_go_train_as_well_as_if_each_had_come_in_its_time(original):
    backlog = [replace(result, reported_at=NOW) for result in PLANT.results if result.reported_at <= NOW]
    estimate = toy.trained(replace(PLANT, results=backlog), ROWS).outlook(NOW).assessment.estimate
    assert estimate == original.outlook(NOW).assessment.estimate


def test_replicate_assays_do_not_make_the_next_one_overdue(engine):
    for assay, window in list(engine.assays.values()):
        engine.put_assay(replace(assay, id=assay.id + 1000), window)
    toy.refresh(engine)
    assert "assay_overdue" not in run_on(engine, 20).causes


def test_retraining_on_the_same_data_is_declined_until_an_assay_arrives(engine):
    assert engine.why_not_retune() == "Nothing has changed since model 1 was trained."
    report(engine, run_on(engine, 5).estimate.value)
    assert (engine.why_not_retune(), engine.retune_is_urgent) == ("", False)


def test_a_rollback_holds_and_overtakes_a_running_retune(engine):
    first = engine.model
    second = Model(replace(first.record, version=2), first.recipe)
    engine.adopt(engine.roster.after_training(second.record, "", 45), second)
    job = engine.plan_retune()
    engine.adopt(engine.roster.rolled_back(), first)
    assert engine.judge_retune(job, retune(job), NOW, 0) is None
    assert "held after a rollback" in engine.why_not_retune()
    with pytest.raises(UserError, match="no earlier model"):
        engine.roster.rolled_back()
    engine.adopt(engine.roster.released(), first)
    assert engine.why_not_retune() == ""


def test_with_approval_a_model_waits_in_shadow():
    engine = toy.trained(toy.plant(assays=25, approval=True))
    assert engine.outlook(engine.watch.last_at).assessment.reason == "model 1 waits for approval"
    assert not engine.retune_is_urgent
    with pytest.raises(UserError, match="model 1 is"):
        engine.roster.approved(2)
    assert (engine.roster.approved(1).serving, engine.roster.declined(1).serving) == (1, 0)


def test_changed_inputs_are_uncertain_until_a_retrain(engine):
    changed = Engine(toy.settings(inputs={"d": {}}))
    rows = PLANT.readings[:ROWS]
    changed.observe(toy.readings(rows.times, np.c_[rows.values, np.cos(rows.times)]))
    changed.assays = engine.assays
    changed.adopt(engine.roster, engine.model)
    toy.refresh(changed)
    assessment = changed.outlook(NOW).assessment
    assert list(assessment.causes) == ["settings_changed"]
    assert assessment.estimate.value == pytest.approx(engine.outlook(NOW).assessment.estimate.value)
    assert changed.retune_is_urgent
    assert toy.train_now(changed).outcome == "promoted"
    assert "settings_changed" not in changed.outlook(NOW).assessment.causes
