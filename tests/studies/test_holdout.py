from dataclasses import replace

import numpy as np

from softsensor.numerics.types import no_progress
from softsensor.studies.holdout import hold_out
from tests.support import toy


def test_a_mistyped_later_assay_is_named_and_neither_scored_nor_repeated():
    plant = toy.plant(assays=50)
    results = list(plant.results)
    results[42] = replace(results[42], value=500.0)
    clean, holdout = hold_out(plant, no_progress), hold_out(replace(plant, results=results), no_progress)
    assert (clean.notes(), holdout.notes()) == ([], ["Not scored, as they look mistyped: 500."])
    assert np.array_equal(holdout.data.values[holdout.earlier], clean.data.values[clean.earlier])
    assert np.array_equal(holdout.data.values[holdout.later], clean.data.values[clean.later[clean.later != 42]])
    assert holdout.last_lab_values().max() < 100
