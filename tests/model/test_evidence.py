"""The shortcuts, against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from softsensor.model import fit
from softsensor.model.evidence import Evidence
from softsensor.model.screening import left_out_scores
from softsensor.model.solution import System
from softsensor.model.structures import ASSAYS_ALONE, STRUCTURES
from tests.model.plants import SPREADS, plant, recipe


@pytest.mark.parametrize("structure", [*STRUCTURES, ASSAYS_ALONE], ids=lambda structure: structure.name)
def test_the_gradient_is_that_of_the_evidence(structure):
    evidence = Evidence(structure, recipe().units.rows(plant()[:30]))
    numbers = np.random.default_rng(0).normal(0, 0.5, len(evidence.start()))
    assert evidence(numbers)[1] == pytest.approx(approx_fprime(numbers, lambda at: evidence(at)[0], 1e-6), abs=2e-3)


def test_left_out_scores_are_those_of_refits():
    rows = recipe().units.rows(plant()[:30])
    system, held = System.of(recipe().members[0], rows), np.isin(np.arange(30), [4, 20])
    matrix, expected = system.matrix(rows), []
    for row in range(30):
        others = ~held & (np.arange(30) != row)
        weights = np.linalg.solve(matrix[np.ix_(others, others)], matrix[row, others])
        spread = np.sqrt(matrix[row, row] - weights @ matrix[row, others])
        expected.append((system.targets[row] - weights @ system.targets[others]) / spread)
    assert left_out_scores(system, replace(rows, held=held)) == pytest.approx(expected, abs=1e-5)


def test_gains_are_the_slopes_of_the_estimates():
    fitted, at = fit(recipe(), plant()), plant().drawn_at[-1]

    def mean_value(shift):
        return np.mean([fitted.predict(window + shift, at).value for window in plant().windows[-30:]])

    slopes = [(mean_value(shift) - mean_value(-shift)) / (2 * shift.sum()) for shift in np.diag(SPREADS / 100)]
    assert fitted.gains == pytest.approx(slopes, rel=0.01, abs=1e-3)
