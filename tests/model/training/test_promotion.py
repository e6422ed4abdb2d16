from dataclasses import replace

import numpy as np
import pytest

from softsensor.model import Hindcast, challenge, train
from tests.model import plants
from tests.model.plants import added, options, plant, trained


def test_the_first_model_serves():
    verdict = challenge(trained(), None, plant(), options())
    assert verdict.promote
    assert verdict.serving_error is None
    assert f"{verdict.error:.3g}" in verdict.reason


def test_the_better_model_wins_either_way_round():
    static = train(plant()[:60], options(kernel="rbf")).hyperparameters
    data = added(plant(), 190, 1800.0)
    better, worse = challenge(trained(), static, data, options()), challenge(static, trained(), data, options())
    assert (better.promote, worse.promote) == (True, False)
    assert better.error == worse.serving_error < 0.5 < worse.error < 10
    assert worse.reason.startswith("It does not serve")
    assert "5% allowed" in worse.reason


def test_a_model_that_is_no_worse_serves_but_the_same_one_changes_nothing():
    assert challenge(replace(trained(), assays=121), trained(), plant(), options()).promote
    same = challenge(trained(), trained(), plant(), options())
    assert not same.promote
    assert "same as the serving model" in same.reason


def test_too_few_assays_decide_nothing():
    verdict = challenge(replace(trained(), assays=121), trained(), plant()[:10], options())
    assert not verdict.promote
    assert "needs 8 assays and there are 5" in verdict.reason


def test_a_model_with_a_wrong_sign_does_not_serve():
    assert challenge(trained(), None, plant(), options(signs=(1, -1, 0))).promote
    verdict = challenge(trained(), None, plant(), options(signs=(1, 1, 0)))
    assert not verdict.promote
    assert "falls with x1" in verdict.reason


def under_feedback(seed):
    """Steam (x0) answers the product at once; an unmeasured upset and a measured feed (x1) push it about."""
    rng = np.random.default_rng(seed)
    steps = 100 + 150 * plants.EVERY
    feed, idle = plants.wander(rng, steps, 2).T
    upset, by_hand = plants.wander(rng, steps, 2, memory=0.97).T
    steam, product, heat = np.zeros(steps), np.zeros(steps), 0.0
    for now in range(8, steps):
        heat += 0.3 * (steam[now - 8] - heat)
        product[now] = heat - 0.5 * feed[now - 2] + upset[now]
        steam[now] = -0.7 * product[now] + 0.2 * by_hand[now]
    return plants.sampled(np.column_stack([steam, feed, idle]), 200 + product + 0.05 * rng.normal(size=steps))


@pytest.mark.parametrize("seed", [0, 1])
def test_closed_loop_data_gives_a_usable_model_with_the_expected_signs(seed):
    data, signed = under_feedback(seed), options(signs=(1, -1, 1))
    free, held = train(data, options()).hyperparameters, train(data, signed).hyperparameters
    assert Hindcast(free, data).gains()[0] < 0
    assert np.all(Hindcast(held, data).gains() * signed.signs > 0)
    verdict = challenge(held, free, data, signed)
    assert verdict.promote
    assert verdict.serving_error < verdict.error < plants.rms(np.diff(data.values))
