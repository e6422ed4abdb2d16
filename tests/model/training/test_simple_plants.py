"""Simulated plants on which a simple model is hard to beat, and ones that need a search."""

import numpy as np
import pytest

from softsensor.model import fit, train
from tests.model.plants import lagged, options, rms, sampled, wander


def later_errors(data, tuned_on):
    model = train(data[:tuned_on], options(data.windows.shape[2])).hyperparameters
    return model, (fit(model, data).forward - data.values)[tuned_on:]


def test_an_exactly_linear_target_is_followed_through_far_readings():
    rng = np.random.default_rng(0)
    tags = rng.normal(size=(200, 3))
    tags[[150, 170], [0, 1]] = 8, -7
    _, errors = later_errors(sampled(tags, 20 + tags @ [1, -1, 0.3] + 0.01 * rng.normal(size=200), every=1), 40)
    assert rms(errors) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_a_straight_line_leads_where_the_plant_is_one(seed):
    rng = np.random.default_rng(seed)
    tag = np.linspace(0, 8, 1300) + wander(rng, 1300, 1)[:, 0]
    model, errors = later_errors(sampled(tag[:, None], 30 + tag + 0.2 * rng.normal(size=1300), every=20), 40)
    assert model.members[0].name == "linear"
    assert rms(errors) < 0.29


def test_distant_dead_times_are_found_where_inputs_act_only_as_a_product():
    rng = np.random.default_rng(0)
    tags = wander(rng, 100 + 160 * 30, 4, memory=0.85)
    product = 50 + lagged(tags[:, 0], 24, 1) * lagged(tags[:, 2], 12, 1) + 0.1 * rng.normal(size=len(tags))
    model, errors = later_errors(sampled(tags, product), 120)
    assert rms(errors) < 0.4 * product.std()
    assert [model.dynamics[tag].dead_time / 60 for tag in (0, 2)] == pytest.approx([24, 12], abs=3)
