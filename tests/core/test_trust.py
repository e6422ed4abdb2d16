"""A wrong number is never offered for control, and a right one is not shed. The evaporator is simulated."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from softsensor.core.records import Assay, PlantEvent, Status
from softsensor.core.settings import SensorSettings
from softsensor.simulator.evaporator import DEFAULT_START, TAGS, Evaporator
from tests.support import toy

HOUR = 60  # minutes
DAYS = 14
SETTINGS = SensorSettings(inputs={name: {} for name in TAGS}, sample_period=60)


class Trial:
    """The plant with a trained sensor on it. `instruments` may alter the readings, as a broken one would."""

    def __init__(self):
        self.plant = Evaporator(1, DEFAULT_START - DAYS * 86400, cleaning=False)
        history = self.plant.record(DAYS)
        self.sensor = toy.Sensor(SETTINGS)
        self.sensor.feed(toy.readings(history.times, np.column_stack([tag.values for tag in history.tags.values()])))
        self.sensor.report(*toy.assays(history.assays, self.sensor.now))
        self.sensor.retune()
        self.plant.keep_steady()
        self.next_id = 1000
        self.run(2 * HOUR)
        self.assay()
        self.run(20)

    def run(self, minutes, instruments=None):
        """Returns what was published. It fails if a wrong value is offered once a fault has had 20 minutes to show."""
        times, values, truths = self.sensor.now + 60 * np.arange(1, minutes + 1), [], []
        for at in times:
            self.plant.step_to(at)
            values.append(self.plant.read())
            truths.append(self.plant.truth)
        columns = dict(zip(TAGS, np.array(values).T, strict=True))
        columns |= instruments(columns) if instruments else {}
        shown = self.sensor.feed(toy.readings(times, np.column_stack(list(columns.values()))))
        for one, truth in list(zip(shown, truths, strict=True))[20:]:
            assert not one.ok_for_control or abs(one.value - truth) <= one.upper - one.lower, one
        self.last = shown[-1]
        return shown

    def assay(self, value=None, seconds_ago=0, **fields):
        self.next_id += 1
        value = self.plant.truth if value is None else value
        assay = Assay(self.next_id, self.sensor.now - seconds_ago, self.sensor.now, value, "hand", **fields)
        self.sensor.report(assay)
        return assay

    def states(self, *assays):
        return {self.sensor.fitted.outcomes[assay.id].state for assay in assays}

    def rounds(self, count, value=lambda truth: truth, instruments=None):
        """So many times, it runs for four hours and takes an assay. Returns the assays."""
        assays = []
        for _ in range(count):
            self.run(4 * HOUR, instruments)
            assays.append(self.assay(value(self.plant.truth)))
        self.run(20, instruments)
        return assays

    @property
    def half_width(self):
        return self.last.upper - self.last.value

    @property
    def causes(self):
        return self.sensor.assess().causes


@pytest.fixture(scope="module")
def original():
    trial = Trial()
    assert (trial.last.ok_for_control, trial.causes) == (True, {})
    return trial


@pytest.fixture
def trial(original):
    return copy.deepcopy(original)


def test_placeholder_zeros_never_move_the_value_or_start_a_retune(trial):
    zeros = trial.rounds(6, lambda truth: 0.0)
    assert (trial.states(*zeros), trial.last.ok_for_control) == ({"held"}, False)
    assert trial.last.value == pytest.approx(trial.plant.truth, abs=6)
    assert "far outside" in trial.sensor.retune()
    trial.rounds(1)
    assert trial.last.ok_for_control


def test_a_shift_far_outside_the_products_range_waits_for_a_person_who_accepts_it_in_one_step(trial):
    shifted = trial.rounds(4, lambda truth: truth + 200 + trial.next_id % 2)
    assert (trial.last.status, "assays_far_out" in trial.causes) == (Status.UNCERTAIN, True)
    trial.sensor.report(replace(shifted[-1], decision="forced"))
    assessment = trial.sensor.assess()
    assert (assessment.status, assessment.estimate.value) == ("good", pytest.approx(trial.plant.truth + 200, abs=5))


@pytest.mark.parametrize("mending", [{"decision": "retracted"}, {"decision": "corrected", "value": None}])
def test_an_assay_that_is_held_back_sheds_the_loop_until_it_is_mended(trial, mending):
    trial.run(4 * HOUR)
    right, typo = trial.plant.truth, trial.assay(trial.plant.truth + 30)
    [shown] = trial.run(1)
    assert (shown.ok_for_control, shown.upper > right + 29, next(iter(trial.causes))) == (False, True, "assays_held")
    trial.sensor.report(replace(typo, decision=mending["decision"], value=right))
    assert trial.run(1)[0].status is Status.GOOD


def test_a_product_that_alternates_is_shed_even_when_the_last_assay_agrees(trial):
    for offset in (30, 0, 30, 0):
        trial.rounds(1, lambda truth, offset=offset: truth + offset)
    assert (trial.last.ok_for_control, trial.causes["assays_held"]) == (False, "several recent assays were held back")


def test_results_drawn_seconds_apart_do_not_confirm_each_other(trial):
    trial.run(4 * HOUR)
    typos = [trial.assay(trial.plant.truth - 40 + seconds / 10, seconds_ago=seconds) for seconds in (4, 2, 0)]
    assert trial.states(*typos) == {"held"}
    assert trial.sensor.assess().estimate.value == pytest.approx(trial.plant.truth, abs=4)


def test_triplicates_count_as_their_mean_and_a_wild_one_is_outvoted(trial):
    trial.run(4 * HOUR)
    single, truth = copy.deepcopy(trial), trial.plant.truth
    single.assay(truth + 1, seconds_ago=40)
    good = [trial.assay(truth + error, seconds_ago=seconds) for error, seconds in ((0, 40), (2, 20))]
    wild = trial.assay(10 * truth)
    assert (trial.states(*good), trial.states(wild)) == ({"taken"}, {"held"})
    # Their mean has less noise than one result, so it draws the value nearer.
    misses = [abs(each.sensor.assess().estimate.value - (truth + 1)) for each in (trial, single)]
    assert misses[1] / 2 < misses[0] < misses[1]


def test_a_lab_that_always_reports_triplicates_is_not_overdue(trial):
    for _ in range(8):
        trial.run(4 * HOUR)
        for seconds in (40, 20, 0):
            trial.assay(seconds_ago=seconds)
    assert trial.run(4 * HOUR)[-1].ok_for_control


def test_an_instrument_that_comes_back_shifted_from_a_bad_spell_is_shed_until_an_assay_sets_it_right(trial):
    trial.run(10, lambda tags: {"F2": tags["F2"] * np.nan})

    def low(tags):
        return {"F2": 0.88 * tags["F2"]}

    assert not any(shown.ok_for_control for shown in trial.run(2 * HOUR, low)[1:])
    assert "input_jumped" in trial.causes
    trial.rounds(2, instruments=low)
    assert (trial.last.ok_for_control, "input_shifted" in trial.causes) == (True, True)
    trial.run(1)
    trial.rounds(2)
    assert (trial.last.ok_for_control, "input_shifted" in trial.causes) == (True, False)


@pytest.mark.parametrize(
    "instruments", [lambda tags: {"F2": 1000 * tags["F2"]}, lambda tags: {"F1": tags["F2"], "F2": tags["F1"]}]
)
def test_a_wrong_unit_or_swapped_tags_stay_shed_through_assays_and_retunes(trial, instruments):
    for _ in range(2):
        trial.rounds(5, instruments=instruments)
        trial.sensor.retune()
    trial.run(30, instruments)
    assert not trial.last.ok_for_control
    assert "F2 is far outside its range" in trial.last.reason


def test_with_no_running_condition_a_stop_is_out_of_service_and_control_waits_for_an_assay(trial):
    trial.plant.stop_for_cleaning(4 * 3600)
    trial.run(2 * HOUR)
    assert trial.last.reason == "the plant seems to have stopped, as F1, F2 fell to zero"
    assert trial.states(trial.assay()) == {"unused"}
    assert not any(shown.ok_for_control for shown in trial.run(6 * HOUR))
    assert "after_stop" in trial.causes
    trial.rounds(2)
    assert trial.last.ok_for_control


def test_a_run_of_equal_assays_does_not_shrink_the_interval_to_nothing(trial):
    usual, value = trial.half_width, round(trial.plant.truth)
    for count in range(90):
        trial.run(HOUR)
        trial.assay(value)
        if count % 45 == 44:
            trial.sensor.retune()
    assessment = trial.sensor.assess()
    assert assessment.estimate.upper - assessment.estimate.value > usual / 10


def test_an_assay_from_a_clock_that_was_ahead_is_set_aside(trial):
    before = trial.sensor.assess().estimate
    ahead = trial.assay(trial.plant.truth + 3, seconds_ago=-365 * 86400)
    assert (trial.states(ahead), list(trial.causes)) == ({"unused"}, ["assays_in_future"])
    assert trial.sensor.assess().estimate == before


def test_losing_a_minor_input_is_a_notice_and_losing_a_major_one_sheds(trial):
    responses = trial.sensor.fitted.model.record.responses
    minor, *_, major = sorted(responses, key=lambda name: responses[name].weight)
    other = copy.deepcopy(trial)
    assert all(shown.ok_for_control for shown in trial.run(3 * HOUR, lambda tags: {minor: tags[minor] * np.nan}))
    assert (trial.last.reason, list(trial.sensor.assess().notices)) == (f"{minor} is bad", ["bad_input"])
    assert not other.run(HOUR, lambda tags: {major: tags[major] * np.nan})[-1].ok_for_control


@pytest.mark.parametrize(("kind", "tag"), [("maintenance", "F2"), ("excluded", "")])
def test_a_short_maintenance_or_an_empty_exclusion_costs_nothing(trial, kind, tag):
    untouched, now = copy.deepcopy(trial), trial.sensor.now
    trial.sensor.declare(PlantEvent(1, kind, now - 90, now - 70, tag))
    assert all(shown.ok_for_control for shown in trial.run(HOUR))
    untouched.run(HOUR)
    assert trial.half_width == pytest.approx(untouched.half_width, rel=0.02)
