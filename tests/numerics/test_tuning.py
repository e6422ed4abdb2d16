"""`softsensor.tune` as a notebook uses it. All data is simulated."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from softsensor import tune
from softsensor.errors import UserError
from softsensor.numerics import tuning
from softsensor.numerics.distances import rbf, squared_distances
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.search import Budget
from softsensor.numerics.tuners import TUNERS

NOISE = 0.1


def plant(rows, seed=0):
    """Inputs in very different units, and a target far from zero."""
    rng = np.random.default_rng([rows, seed])
    unit = rng.uniform(-1, 1, (rows, 3))
    y = 240 + np.sin(3 * unit[:, 0]) + unit[:, 1] * unit[:, 2] + NOISE * rng.normal(size=rows)
    return unit * (0.001, 50, 3) + (1, 4000, 0), y


def held_out_error(model):
    x, y = plant(3000, seed=1)
    return np.std(model.predict(x) - y)


X, Y = plant(200)


@pytest.fixture(scope="module")
def model():
    return tune(X, Y)


@pytest.mark.parametrize("one_width", [False, True])
@pytest.mark.parametrize("tuner", TUNERS)
def test_every_tuner_predicts_near_the_noise(tuner, one_width):
    model = tune(X, Y, seed=0, tuner=tuner, one_width=one_width)
    assert held_out_error(model) < 1.25 * NOISE
    assert model.error == pytest.approx(held_out_error(model), rel=0.2)


@pytest.mark.parametrize("rows", [600, 2000, 12_000])
def test_at_any_size_it_is_accurate_repeatable_and_honest(rows):
    model, (x, y) = tune(*plant(rows)), plant(3000, seed=1)
    value, lower, upper = model.predict_interval(x)
    assert held_out_error(model) < 1.08 * NOISE
    assert 0.87 < np.mean((lower < y) & (y < upper)) < 0.93
    assert (value == model.predict(x)).all()
    assert (value == tune(*plant(rows)).predict(x)).all()
    _, far_lower, far_upper = model.predict_interval([1.004, 4200, 12])
    assert far_upper - far_lower > 5 * np.median(upper - lower)


@pytest.mark.parametrize("rows", [300, 2000])
def test_fine_detail_is_found_behind_a_smooth_trend(rows):
    rng = np.random.default_rng(0)
    x = rng.random(rows + 500)
    y = 4 * x + 0.5 * np.sin(60 * x)
    model = tune(x[:rows], y[:rows] + 0.05 * rng.normal(size=rows))
    assert np.std(model.predict(x[rows:]) - y[rows:]) < 0.03


def test_fine_detail_in_two_inputs_is_found_too():
    rng = np.random.default_rng(0)
    x = rng.random((1100, 2))
    y = 4 * x[:, 0] + 0.5 * np.prod(np.sin(25 * x), axis=1)
    model = tune(x[:600], y[:600] + 0.05 * rng.normal(size=600))
    assert np.std(model.predict(x[600:]) - y[600:]) < 0.1


def test_a_few_wild_targets_do_not_narrow_the_kernel():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(800, 5))
    y = np.sin(x[:, 0]) + 0.5 * x[:, 1] * x[:, 2] + 0.3 * x[:, 3]
    y = y / y.std() + NOISE * rng.normal(size=800)
    y[:3] += 8
    assert np.std(tune(x[:300], y[:300]).predict(x[300:]) - y[300:]) < 0.35


@pytest.mark.parametrize("rows", [150, 1500])
def test_an_input_that_does_not_matter_gets_a_wide_kernel(rows):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows + 1000, 5))
    y = np.sin(2 * x[:, 0]) + 0.5 * x[:, 1]
    noisy = y[:rows] + NOISE * rng.normal(size=rows)
    each, shared = (tune(x[:rows], noisy, one_width=one_width) for one_width in (False, True))
    assert each.widths[0] < each.widths[1] < min(each.widths[2:])
    assert shared.widths == (shared.sigma,) * 5
    assert np.std(each.predict(x[rows:]) - y[rows:]) < 0.6 * np.std(shared.predict(x[rows:]) - y[rows:])


def test_c_and_the_widths_describe_the_model(model):
    x = (X - X.mean(axis=0)) / X.std(axis=0) / model.widths
    kernel = rbf(squared_distances(x, x), 1.0)
    solution = Solution.of(kernel, Y, model.C)
    assert model.predict(X) == pytest.approx(kernel @ solution.weights + solution.bias)
    assert model.error == pytest.approx(solution.error, rel=0.01)
    assert solution.error < min(Solution.of(kernel, Y, model.C * factor).error for factor in (0.1, 10))
    assert model.sigma == pytest.approx(np.mean(np.power(model.widths, -2)) ** -0.5)


def test_a_budget_sets_the_length_of_the_search():
    assert len(tune(X, Y, budget=Budget(generations=30, patience=30)).history) == 30


def test_a_target_that_moves_in_one_row_is_fitted():
    x, _ = plant(450)
    assert np.median(tune(x, np.arange(450) == 1).predict(x)) == pytest.approx(0, abs=0.01)


def test_a_target_too_intricate_for_the_basis_is_solved_exactly(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.random((1500, 3))
    y = np.prod(np.sin(9 * x), axis=1) + 0.001 * rng.normal(size=1500)
    exact = tune(x[:600], y[:600])
    monkeypatch.setattr(tuning, "EXACT_ROWS", 500)
    monkeypatch.setattr(tuning, "SMALLER_RANK", 260)
    errors = [np.std(model.predict(x[600:]) - y[600:]) for model in (tune(x[:600], y[:600]), exact)]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)


def test_a_function_without_noise_is_fitted_to_many_digits():
    x = np.random.default_rng(0).uniform(-5.12, 5.12, (500, 2))
    y = 100 * (x[:, 1] - x[:, 0] ** 2) ** 2 + (1 - x[:, 0]) ** 2
    assert np.mean(((tune(x[:300], y[:300]).predict(x[300:]) - y[300:]) / np.ptp(y)) ** 2) < 1e-7


@pytest.mark.parametrize("seed", range(4))
def test_rows_in_very_tight_clusters_are_solved(seed):
    rng = np.random.default_rng(seed)
    cluster, within = rng.integers(4, size=300), rng.random((300, 2))
    x, y = rng.normal(size=(4, 2))[cluster] + 2e-5 * within, cluster + np.sin(0.3 * within.sum(axis=1))
    assert np.std(tune(x[:200], y[:200]).predict(x[200:]) - y[200:]) < 0.2


def test_copies_of_rows_change_nothing(model):
    assert (tune(np.tile(X, (3, 1)), np.tile(Y, 3)).predict(X) == model.predict(X)).all()


def test_true_repeats_all_count():
    x, y = np.repeat([0.0, 1.0], 100), np.repeat([0.0, 1.0, 0.0, 1.0], [90, 10, 20, 80])
    assert tune(x, y).predict([0, 1]) == pytest.approx([0.1, 0.8], abs=0.03)


def test_lists_and_data_frames_give_the_same_model(model):
    frame = pd.DataFrame(X, columns=["Lin", "F1", "F2"])
    from_frame = tune(frame, pd.DataFrame({"Lout": Y}))
    assert tune(X.tolist(), Y.tolist()).predict(X[0].tolist()) == pytest.approx(model.predict(X[:1]))
    assert from_frame.predict(frame[["F2", "Lin", "F1"]].assign(note="text")) == pytest.approx(model.predict(X))
    with pytest.raises(UserError, match="no column 'F2'"):
        from_frame.predict(frame[["Lin", "F1"]])
    with pytest.raises(UserError, match="column 'T1' of X is constant"):
        tune(frame.assign(T1=0.1), Y)


def test_the_callers_arrays_are_left_alone_and_the_model_can_be_kept(model):
    x, y = plant(200)
    kept = pickle.loads(pickle.dumps(tune(x, y)))
    assert (x == X).all()
    assert (y == Y).all()
    assert (kept.predict(X) == model.predict(X)).all()


def test_predicting_many_rows_takes_little_memory(model):
    x, _ = plant(100_000)
    tracemalloc.start()
    model.predict_interval(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 60e6
    assert model.predict(x[:0]).shape == (0,)


def with_value(array, place, value):
    array = array.astype(type(value))
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X[:9], Y[:9], {}, "only 9 different rows; tuning needs at least 10"),
        ([], [], {}, "only 0 different rows"),
        (with_value(X, (7, 1), np.nan), Y, {}, "X has nan in row 7, column 1"),
        (np.ma.masked_equal(X, X[2, 0]), Y, {}, "X has nan in row 2, column 0"),
        (X, with_value(Y, 3, np.inf), {}, "y has inf in row 3"),
        (with_value(X, (0, 0), "Bad"), Y, {}, "X is not a table of real numbers.*Bad"),
        (X * 1j, Y, {}, "not a table of real numbers"),
        ([[1, 2], [3]], [1, 2], {}, "not a table of real numbers"),
        (with_value(X, np.s_[:, 2], 0.1), Y, {}, "column 2 of X is constant; leave it out"),
        (X, np.full(200, 240), {}, "y is always 240"),
        (X, Y[1:], {}, "200 rows but y has 199"),
        (X[..., None], Y, {}, r"X has shape \(200, 3, 1\)"),
        (X, X, {}, "one model for each target"),
        (np.zeros(1_000_001), np.zeros(1_000_001), {}, "past the limits"),
        (np.zeros((20, 1001)), Y[:20], {}, "past the limits"),
        (X, Y, {"tuner": "bees"}, "no tuner 'bees'"),
        (X, Y, {"seed": -1}, "seed is -1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(x, y, options, message):
    with pytest.raises(UserError, match=message):
        tune(x, y, **options)


@pytest.mark.parametrize(("x", "message"), [(X[:, :2], "model has 3 inputs"), ([1, None, 2], "nan in row 0, column 1")])
def test_bad_rows_are_not_predicted(model, x, message):
    with pytest.raises(UserError, match=message):
        model.predict(x)
