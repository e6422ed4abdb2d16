"""Intervals, missing inputs and extrapolation."""

import pickle
from dataclasses import astuple, replace

import numpy as np
import pytest

from softsensor.model import ABSURD, Hindcast, fit, train
from tests.model import plants
from tests.model.plants import CENTRES, NOISE, SPREADS, TUNED_ON, blanked, estimate, options, plant, rms, trained


def width(one):
    return one.upper - one.lower


def on_new_assays(data):
    fitted = fit(trained(), plant())
    estimates = [fitted.predict(window, plant().reported_at[-1]) for window in data.windows]
    covered = np.mean([one.lower <= value <= one.upper for one, value in zip(estimates, data.values, strict=True)])
    return estimates, rms([one.value for one in estimates] - data.values), covered


def test_nine_assays_in_ten_fall_in_the_interval_and_few_look_new():
    estimates, _, covered = on_new_assays(plant(600, seed=1))
    assert 0.85 < covered < 0.96
    assert np.mean([one.extrapolating for one in estimates]) < 0.05


def test_the_interval_follows_a_noisier_lab():
    noisy = plants.added(plant(), slice(TUNED_ON, None), np.random.default_rng(0).normal(0, 2 * NOISE, 80))
    assert width(estimate(noisy, 199)) > 1.6 * width(estimate(plant(), 199))


def test_with_inputs_missing_it_predicts_from_the_rest_and_says_so():
    results = [on_new_assays(blanked(plant(300, seed=1), np.s_[:, :, lost])) for lost in ([], [2], [1], [0, 1, 2])]
    whole, idle, one, everything = (np.mean([width(one) for one in result[0]]) for result in results)
    assert whole < idle < 1.2 * whole < one < everything
    errors = [result[1] for result in results]
    assert errors[1] < 1.1 * errors[0]
    assert errors[2] < 0.7 * errors[3] < 0.8 * plant().values.std()
    assert all(0.8 < result[2] < 0.98 for result in results)


def test_a_missing_input_is_read_from_one_that_moves_with_it():
    windows = plant().windows.copy()
    windows[:, :, 2] = windows[:, :, 0] + np.random.default_rng(0).normal(0, 0.1, windows.shape[:2])
    data = replace(plant(), windows=windows)
    model = train(data[:TUNED_ON], options()).hyperparameters
    assert rms(plants.misses(blanked(data, np.s_[150:, :, 0]), range(150, 170), model)) < 3 * NOISE


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(5))
def test_any_window_gives_a_sane_estimate(seed):
    rng, fitted, values = np.random.default_rng(seed), fit(trained(), plant()), plant().values
    for _ in range(40):
        window = plant().windows[rng.integers(200)].copy()
        spoilt = rng.random(window.shape if rng.random() < 0.5 else 3) < rng.random()
        window[np.broadcast_to(spoilt, window.shape)] = rng.choice([np.nan, np.inf, 0, -1e9, 1e14, 1e300])
        one = fitted.predict(window, plant().drawn_at[-1] + rng.choice([-1e9, 0, 1e9]))
        assert 0 <= one.lower < one.value < one.upper < 3 * values.max()
        assert values.min() - np.ptp(values) <= one.value <= values.max() + np.ptp(values)


def test_the_interval_widens_away_from_the_data():
    fitted, at = fit(trained(), plant()), plant().drawn_at[-1]
    estimates = [fitted.predict(np.tile(CENTRES + [far, 0, 0] * SPREADS, (41, 1)), at) for far in (0, 4, 8)]
    assert [one.extrapolating for one in estimates] == [False, True, True]
    assert np.all(np.diff([width(one) for one in estimates]) > 0)
    assert estimates[1].value == pytest.approx(200 + 4 * SPREADS[0] * plants.GAINS[0], abs=3)


def test_a_wild_input_is_flagged_before_it_reaches_the_product():
    window = plant().windows[-1].copy()
    window[0, 0] += 20 * SPREADS[0]
    assert fit(trained(), plant()).predict(window, plant().drawn_at[-1]).extrapolating


def test_a_gap_inside_the_range_is_extrapolation():
    rng = np.random.default_rng(0)
    tags = plants.wander(rng, 3100, 3)
    tags[:, 0] = 0.2 * tags[:, 0] + np.where((np.arange(3100) - 20) // 600 % 2, 3, -3)
    data = plants.sampled(tags, 50 + 2 * tags[:, 0] + tags[:, 1] + 0.1 * rng.normal(size=3100))
    fitted = fit(train(data, options()).hyperparameters, data)
    low, middle, high = (fitted.predict(np.tile([x, 0.0, 0.0], (41, 1)), data.drawn_at[-1]) for x in (-3, 0, 3))
    assert (low.extrapolating, middle.extrapolating, high.extrapolating) == (False, True, False)
    assert width(middle) > 1.2 * max(width(low), width(high))
    assert middle.value == pytest.approx(50, abs=1)


def test_the_interval_widens_while_no_assay_comes():
    fitted, last = fit(trained(), plant()), plant().drawn_at[-1]
    widths = [width(fitted.predict(plant().windows[-1], last + hours * 3600)) for hours in (0.5, 5, 50, 500)]
    assert np.all(np.diff(widths) > 0)


def test_gains_are_the_slopes_of_the_estimates():
    fitted, at = fit(trained(), plant()), plant().drawn_at[-1]

    def mean_value(shift):
        return np.mean([fitted.predict(window + shift, at).value for window in plant().windows[-30:]])

    slopes = [(mean_value(shift) - mean_value(-shift)) / (2 * shift.sum()) for shift in np.diag(SPREADS / 100)]
    assert Hindcast(trained(), plant()).gains() == pytest.approx(slopes, rel=0.01, abs=1e-3)


def test_a_batch_gives_each_window_the_estimate_that_it_gets_alone():
    rng = np.random.default_rng(0)
    data = replace(plant(), breaks=plant().drawn_at[[50, 199]] + 600)
    fitted = fit(trained(), data)
    windows = blanked(plant(300, seed=1), rng.random((300, 41, 3)) < 0.02 * (np.arange(300) % 3)[:, None, None]).windows
    windows[5] = np.nan
    windows[6:9, :, 0] = np.nan
    windows[20, 3, 1] = 1e9
    at = data.drawn_at[-1] + rng.uniform(-1e4, 1e5, 300)
    many = fitted.predict_many(windows, at)
    assert len(many) == 300
    assert 0 < many.extrapolating.sum() < 100
    for row in range(300):
        assert astuple(many[row]) == pytest.approx(astuple(fitted.predict(windows[row], at[row])), abs=1e-8)
    assert len(fitted.predict_many(windows[:0], at[:0])) == 0


def test_an_absurd_reading_counts_as_missing():
    fitted, at = fit(trained(), plant()), plant().drawn_at[-1]
    absurd, missing = plant().windows[-1].copy(), plant().windows[-1].copy()
    absurd[5:, 0] = ABSURD
    missing[5:, 0] = np.nan
    assert fitted.predict(absurd, at) == fitted.predict(missing, at)


def test_a_fit_is_small_enough_for_hundreds_of_sensors():
    assert len(pickle.dumps(fit(trained(), plant(300)))) < 500_000
