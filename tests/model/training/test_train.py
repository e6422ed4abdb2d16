from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from softsensor.adapters.store.formats.hyperparameters import from_stored, to_stored
from softsensor.errors import UserError
from softsensor.model import Hindcast, fit, train
from tests.model import plants
from tests.model.plants import NOISE, STEP, TUNED_ON, added, blanked, options, plant, rms, trained


def later_error(model, data, first=TUNED_ON):
    return rms((fit(model, data).forward - data.values)[first:])


def test_the_error_on_new_assays_is_near_the_labs_noise():
    assert later_error(trained(), plant()) < 1.5 * NOISE < plant().values.std() / 10


def test_dead_times_lags_and_weights_are_learnt():
    *acting, idle = trained().dynamics
    for found, dead_steps, lag_steps in zip(acting, plants.DEAD_STEPS, plants.LAG_STEPS, strict=True):
        assert found.dead_time / STEP == pytest.approx(dead_steps, abs=1.5)
        assert found.lag / STEP == pytest.approx(lag_steps, abs=1.5)
    assert acting[0].weight == 1
    assert 0.5 < acting[1].weight < 0.9
    assert idle.weight < 0.03


def test_gains_are_in_plant_units():
    gains = Hindcast(trained(), plant()).gains()
    assert gains[:2] == pytest.approx(plants.GAINS[:2], rel=0.05)
    assert abs(gains[2]) < 0.15


def test_the_same_data_gives_the_same_hyperparameters():
    assert train(plant()[:TUNED_ON], options()).hyperparameters == trained()
    assert train(added(plant(), 3, NOISE)[:TUNED_ON], options()).hyperparameters != trained()


def test_the_rbf_kernel_is_the_papers_model():
    data, later = plant()[:80], plant()[80:90]
    model = train(data, options(kernel="rbf")).hyperparameters
    present = data.windows[:, 0]
    x, z = ((windows[:, 0] - present.mean(axis=0)) / present.std(axis=0) for windows in (data.windows, later.windows))
    kernel = np.exp(-cdist(np.vstack([x, z]), x, "sqeuclidean") / (2 * model.sigma**2))
    system = np.block([[0, np.ones(80)], [np.ones((80, 1)), kernel[:80] + np.eye(80) / model.C]])
    bias, *alpha = np.linalg.solve(system, np.append(0, data.values))
    expected = kernel[80:] @ alpha + bias
    fitted = fit(model, data)
    estimates = [fitted.predict(window, at) for window, at in zip(later.windows, later.drawn_at, strict=True)]
    assert [one.value for one in estimates] == pytest.approx(expected, rel=1e-7)
    assert {one.bias for one in estimates} == {0}


@pytest.mark.parametrize(("dead_time", "lag"), [(8 * STEP, 3 * STEP), (7 * STEP, None), (None, 2 * STEP)])
def test_dynamics_that_the_engineer_sets_are_kept(dead_time, lag):
    model = train(plant()[:60], options(dead_times=(dead_time, None, None), lags=(lag, None, None))).hyperparameters
    found = model.dynamics[0]
    assert found.dead_time == (dead_time or pytest.approx(8 * STEP, abs=2 * STEP))
    assert found.lag == (lag or pytest.approx(3 * STEP, abs=2 * STEP))
    assert later_error(model, plant()) < 2.5 * NOISE


def test_an_input_has_no_effect_within_the_dead_time_that_is_set():
    data = plant()[:40]
    fitted = fit(train(data, options(dead_times=(20 * STEP, None, None))).hyperparameters, data)
    moved = data.windows[-1].copy()
    moved[:20, 0] += 2
    before = fitted.predict(data.windows[-1], data.drawn_at[-1]).value
    assert fitted.predict(moved, data.drawn_at[-1]).value == before
    moved[20:, 0] += 2
    assert fitted.predict(moved, data.drawn_at[-1]).value != before


def test_a_curved_response_is_learnt():
    rng = np.random.default_rng(1)
    tags = plants.wander(rng, 6100, 3)
    product = np.cos(1.5 * plants.lagged(tags[:, 0], 5, 2)) + 0.05 * rng.normal(size=len(tags))
    data = plants.sampled(tags, product)
    assert later_error(train(data[:TUNED_ON], options()).hyperparameters, data) < 0.3 * data.values.std()


@pytest.mark.parametrize("mistake", [6.0, 40.0, 1800.0, 1e200])
def test_outliers_do_not_spoil_training(mistake):
    wrong = [2, 17, 40, 71, 95, TUNED_ON - 1]
    data = added(plant(), wrong, mistake * np.array([1, -1, 1, 1, -1, 1]))
    fitted = fit(train(data[:TUNED_ON], options()).hyperparameters, data)
    assert sorted(fitted.held) == wrong
    assert rms((fitted.forward - data.values)[TUNED_ON:]) < 1.1 * later_error(trained(), plant())


def test_blanks_and_spikes_in_the_tags_cost_little():
    rng = np.random.default_rng(2)
    data = blanked(plant(), rng.random(plant().windows.shape) < 0.05)
    data.windows[rng.random(data.windows.shape) < 0.003] *= 50
    assert later_error(train(data[:TUNED_ON], options()).hyperparameters, data) < 2 * NOISE


def test_the_training_set_keeps_recent_assays_and_rare_regions():
    windows = plant().windows.copy()
    windows[10, :, 1] += 150
    training = train(replace(plant(), windows=windows), options(max_assays=50))
    assert training.keep.sum() == 50
    assert training.keep[10]
    assert training.keep[-35:].all()
    again = train(replace(plant(), windows=windows)[np.flatnonzero(training.keep)], options(max_assays=50))
    assert again.hyperparameters == training.hyperparameters


def with_input(data, value):
    windows = data.windows.copy()
    windows[:, :, 2] = value
    return replace(data, windows=windows)


AWKWARD = {
    "constant input": lambda data: with_input(data, 0.1),
    "zero input": lambda data: with_input(data, 0.0),
    "input never seen": lambda data: with_input(data, np.nan),
    "infinite input": lambda data: with_input(data, np.inf),
    "copied input": lambda data: with_input(data, data.windows[:, :, 0]),
    "all inputs constant": lambda data: replace(data, windows=np.ones_like(data.windows)),
    "every row twice": lambda data: data[np.repeat(np.arange(20), 2)],
    "one draw time": lambda data: replace(data, drawn_at=np.full(40, data.drawn_at[0])),
    "assay not a number": lambda data: added(data, [3, 9], [np.nan, np.inf]),
    "most windows blank": lambda data: blanked(data, slice(5, None)),
    "nearly constant assays": lambda data: replace(data, values=5.0 + (np.arange(40) == 7)),
    "no noise": lambda data: replace(data, values=data.windows[:, 0, 0]),
    "tiny units": lambda data: replace(data, values=data.values * 1e-12, windows=data.windows * 1e-12),
    "fewest assays": lambda data: data[:10],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", ["dynamic", "rbf"])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_a_usable_model(case, kernel):
    data = AWKWARD[case](plant()[:40])
    model = train(data, options(kernel=kernel)).hyperparameters
    fitted = fit(from_stored(to_stored(model)), data)
    estimate = fitted.predict(data.windows[-1], data.drawn_at[-1])
    assert np.isfinite([estimate.lower, estimate.upper, estimate.bias, *Hindcast(model, data).gains()]).all()
    assert estimate.lower < estimate.value < estimate.upper
    assert estimate.value == pytest.approx(data.values[-1], rel=0.15, abs=0)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:9], "there are 9 usable assays"),
        (lambda data: data[:0], "there are 0 usable assays"),
        (lambda data: replace(data, values=np.full(40, 0.1)), "all 0.1"),
        (lambda data: blanked(data, slice(None)), "no assay has a good tag"),
    ],
)
def test_data_with_nothing_to_learn_is_refused_with_the_cause(spoil, cause):
    with pytest.raises(UserError, match=cause):
        train(spoil(plant()[:40]), options())


def test_even_a_fifth_of_few_assays_may_be_mistyped():
    data = added(plant()[:15], [1, 5, 13], 1800.0)
    assert sorted(fit(train(data, options()).hyperparameters, data).held) == [1, 5, 13]


def test_a_surprise_in_a_rare_region_is_learnt_and_not_held():
    visits = [20, 50, 80, 100, 130]
    data = added(plant(), visits, 54.0)
    data = replace(data, windows=data.windows + np.isin(np.arange(200), visits)[:, None, None] * [12.0, 0, 0])
    model = train(data[:TUNED_ON], options()).hyperparameters
    assert fit(model, data).held == {}
    assert abs(plants.misses(data, [130, 131], model)).max() < 3


def test_a_burst_of_repeats_does_not_upset_the_time_scale():
    data = plant()[np.r_[:40, [40] * 60, 41:70]]
    seconds = np.r_[np.zeros(40), np.arange(60), np.zeros(29)]
    data = added(replace(data, drawn_at=data.drawn_at + seconds), slice(40, 100), NOISE * np.sin(np.arange(60)))
    model = train(data[:100], options()).hyperparameters
    assert model.units.interval == plants.EVERY * STEP
    assert later_error(model, data, first=100) < 3 * NOISE
