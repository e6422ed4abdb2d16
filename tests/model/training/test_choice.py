from dataclasses import replace

import numpy as np
import pytest

from softsensor.errors import UserError
from softsensor.model.training.choice import choose_inputs
from tests.model.plants import lagged, plant, sampled, wander


def test_the_inputs_that_act_are_found_among_hundreds_that_drift():
    rng = np.random.default_rng(0)
    tags = wander(rng, 100 + 120 * 30, 300)
    tags[:, ::2] = tags[:, ::2].cumsum(axis=0)
    drift = 0.01 * rng.normal(size=len(tags)).cumsum()
    product = lagged(tags[:, 11], 25, 2) + lagged(tags[:, 201], 3, 1) ** 2 + drift + 0.2 * rng.normal(size=len(tags))
    chosen = choose_inputs(sampled(tags, product), kept=[4]).tolist()
    assert {4, 11, 201} <= set(chosen)
    assert len(chosen) <= 5


def test_a_few_inputs_are_all_taken_but_for_those_that_cannot_help():
    data = plant()[:40]
    first = data.windows[:, :, :1]
    late = np.where(np.arange(40)[:, None, None] < 30, np.nan, first**2)
    windows = np.concatenate([data.windows, 1.8 * first + 32, 7 + 1e-14 * first**3 / first.max() ** 2, late], axis=2)
    assert choose_inputs(replace(data, windows=windows)).tolist() == [0, 1, 2]


def test_tags_that_never_move_are_refused():
    data = plant()[:40]
    with pytest.raises(UserError, match="constant or mostly missing"):
        choose_inputs(replace(data, windows=np.ones(data.windows.shape)))
