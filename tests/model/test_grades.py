"""Each grade has its own level, and shares the rest."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from softsensor.model import fit, train
from softsensor.model.features.retention import bounded
from tests.model.plants import NOISE, TUNED_ON, added, options, plant, rms, trained

NEW_AT = 160
# Grades 1 and 2 take turns. Grade 3 is new at NEW_AT, and grade 1 returns after it.
GRADES = np.concatenate([np.arange(NEW_AT) // 20 % 2 + 1, np.full(20, 3), np.full(20, 1)]).astype(float)


def graded(new_level=30.0):
    levels = np.array([0, -20.0, 0.0, new_level])[GRADES.astype(int)]
    return replace(plant(), values=plant().values + levels, grades=GRADES)


@cache
def model():
    return train(graded()[:TUNED_ON], options()).hyperparameters


def estimate(data, row):
    return fit(model(), data[:row]).in_grade(data.grades[row]).predict(data.windows[row], data.drawn_at[row])


def miss(data, row):
    return estimate(data, row).value - data.values[row]


def test_grades_cost_little_accuracy():
    data, later = graded(), np.r_[TUNED_ON:NEW_AT, NEW_AT + 3 : 200]
    with_one_grade = rms((fit(trained(), plant()).forward - plant().values)[later])
    assert rms((fit(model(), data).forward - data.values)[later]) < 1.15 * with_one_grade


@pytest.mark.parametrize("level", [30.0, -150.0, 5000.0])
def test_a_new_grades_first_assays_are_taken_however_far_out_and_three_give_its_level(level):
    data = graded(level)
    for count in (1, 2, 3, 20):
        fitted = fit(model(), data[: NEW_AT + count])
        assert (fitted.held, fitted.assays_by_grade[3]) == ({}, count)
        assert not fitted.disagreement.waits_for_a_person
    assert np.isnan(fitted.forward[NEW_AT])
    assert abs(miss(data, NEW_AT + 3)) < 4 * NOISE
    assert abs(miss(data, NEW_AT + 20)) < 4 * NOISE


@pytest.mark.parametrize("wrong", [0, 1, 2])
@pytest.mark.parametrize("mistake", [-15.0, 2000.0])
def test_a_wrong_assay_among_a_grades_first_is_outvoted_and_shifts_no_other_grade(wrong, mistake):
    data = added(graded(), NEW_AT + wrong, mistake)
    assert list(fit(model(), data[: NEW_AT + 5]).held) == [NEW_AT + wrong]
    assert abs(miss(data, NEW_AT + 5)) < 4 * NOISE
    assert abs(miss(data, NEW_AT + 20)) < 4 * NOISE


def test_drift_that_is_seen_in_one_grade_carries_over_to_the_next():
    data = added(graded(), slice(NEW_AT - 30, None), 6.0)
    assert abs(miss(data, NEW_AT + 20)) < 4 * NOISE


def test_a_model_from_before_the_grades_were_known_serves_them():
    data, row = graded(), NEW_AT + 20
    value = fit(trained(), data[:row]).in_grade(1).predict(data.windows[row], data.drawn_at[row]).value
    assert value == pytest.approx(data.values[row], abs=4 * NOISE)


def test_an_old_grade_keeps_some_assays_in_a_full_training_set():
    data = replace(plant(), grades=np.where(np.arange(200) < 15, 7.0, 1.0))
    kept = bounded(data, 80)
    assert len(kept) == 80
    assert set(range(5, 15)) <= set(kept.tolist())
