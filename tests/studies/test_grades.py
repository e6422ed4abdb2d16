"""With no config, a study finds the grade among an export's text columns."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from softsensor.numerics.types import no_progress
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.backtest.scoring import score
from softsensor.studies.data.choosing import DataChoice
from softsensor.studies.holdout import hold_out
from softsensor.studies.loading import Sources, load_plant
from tests.support import toy
from tests.support.studies import exported

LEVELS = {"Fine": 0.0, "Coarse": 40.0}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The export also names the shift, which is no grade."""
    plant = toy.plant(assays=110)
    times = plant.readings.times
    grades = np.array(list(LEVELS))[np.arange(len(times)) // 300 % 2]
    shifts = np.array(["Day", "Night"])[np.arange(len(times)) // 30 % 2]
    results = [
        replace(one, value=one.value + LEVELS[grades[times.searchsorted(one.drawn_at)]]) for one in plant.results
    ]
    _, tags, _, assays = exported(replace(plant, results=results), tmp_path_factory.mktemp("export"))
    with tags.open(newline="") as file:
        rows = list(csv.reader(file))
    with tags.open("w", newline="") as file:
        words = [("Shift", "Article"), *zip(shifts, grades, strict=True)]
        csv.writer(file).writerows([*row, *more] for row, more in zip(rows, words, strict=True))
    return Sources([tags], [assays])


def test_a_backtest_uses_it_and_says_so(sources):
    notes = []
    plant, document = load_plant(sources, notes.append)
    assert [table["grade"] for table in document["sensors"].values()] == [{"column": "Article"}]
    assert any("'Article' is taken for the grade" in note for note in notes)
    fair = score(backtest(plant)).taken
    assert fair.ours < 1
    assert fair.spread < 10, "the baselines are told the grade"


def test_it_can_be_dropped(sources):
    plant, _ = load_plant(replace(sources, choice=DataChoice(drop=["Article"])), print)
    assert plant.settings.grade is None


def test_select_and_formula_see_one_level_and_are_told_what_to_add(sources):
    holdout = hold_out(load_plant(sources, print)[0], no_progress)
    assert holdout.grade_offsets["Coarse"] - holdout.grade_offsets["Fine"] == pytest.approx(40, abs=5)
    assert holdout.data.values.std() < 10
    assert "for 'Coarse'" in holdout.notes()[-1]
