import numpy as np
import pytest

from softsensor.numerics.scaling import NO_FENCES, Fences, standardised


@pytest.mark.parametrize(("interpolate", "method"), [(True, "linear"), (False, "nearest")])
def test_fences_lie_outside_the_quantiles_of_the_known_values(interpolate, method):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((57, 4)) < 0.2, np.nan, rng.normal(size=(57, 4)))
    lower, upper = np.nanquantile(x, [0.1, 0.9], axis=0, method=method)
    low, high = Fences(0.1, 2.0, interpolate).limits(x)
    assert low == pytest.approx(lower - 2 * (upper - lower))
    assert high == pytest.approx(upper + 2 * (upper - lower))


def test_nothing_is_far_out_of_a_middle_with_no_width():
    assert not Fences(0.1, 1.0).far_out(np.append(np.ones(50), 9)).any()
    assert np.flatnonzero(Fences(0.1, 1.0).far_out(np.append(np.linspace(0, 1, 50), 9))).tolist() == [50]


def test_a_spike_does_not_flatten_its_column():
    x = np.append(np.random.default_rng(0).normal(size=200), 1e6)
    assert standardised(x)[:-1].std() > 0.9
    assert standardised(x, NO_FENCES) == pytest.approx((x - x.mean()) / x.std())


def test_constant_and_missing_columns_become_zeros():
    x = np.column_stack([np.full(30, 0.1), np.full(30, np.nan), np.append(np.nan, np.arange(29.0))])
    scaled = standardised(x)
    assert not scaled[:, :2].any()
    assert scaled[0, 2] == 0
    assert scaled[1:, 2].std() == pytest.approx(1)
