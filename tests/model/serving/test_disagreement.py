import numpy as np
import pytest

from softsensor.model.serving.disagreement import Disagreement


def after(*misses):
    """Of assays that were all taken, with intervals of ±1."""
    none = np.zeros(len(misses), dtype=bool)
    return Disagreement.of(np.array(misses, dtype=float), np.ones(len(misses)), none, none)


def test_assays_well_inside_the_interval_cost_nothing():
    assert after(0.7, -0.8, 0.2).size == 0


def test_one_miss_costs_its_excess():
    assert after(0, 2).size == pytest.approx(3.3**0.5)


def test_small_misses_add_up():
    assert not after(0, 0, 1.2).has_missed
    assert after(1.2, -1.2, 1.2).has_missed


def test_an_assay_that_agrees_takes_back_more_than_one_at_the_edge():
    assert after(2, 0).size == pytest.approx(1.28**0.5)
    assert after(2, 1).size == pytest.approx(2.28**0.5)
    assert after(2, 0, 0, 0).size == 0
