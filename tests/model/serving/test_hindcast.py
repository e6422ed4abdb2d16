from dataclasses import replace

import numpy as np
import pytest

from softsensor.model import Fit, Hindcast, Workings, fit
from softsensor.numerics.cholesky import Cholesky
from tests.model.plants import added, blanked, plant, trained


def changed(data, rng):
    """One of the things that happen to a sensor's assays between two refits."""
    count = len(data.values)
    row = int(rng.integers(10, count))
    return rng.choice(
        [
            lambda: added(data, row, 40.0),
            lambda: added(data, slice(row, None), 8.0),
            lambda: blanked(data, (row, slice(None), 0)),
            lambda: data[np.delete(np.arange(count), row)],
            lambda: replace(data, breaks=data.drawn_at[[row]] - 1),
            lambda: replace(data, shifts=np.array([[data.drawn_at[row], 5.0]])),
            lambda: replace(data, replicates=np.where(np.arange(count) == row, 3, 1)),
            lambda: replace(data, grades=(np.arange(count) > row).astype(float)),
        ]
    )()


@pytest.mark.parametrize("seed", range(4))
def test_earlier_workings_change_a_fit_only_by_rounding(seed):
    rng, workings, whole = np.random.default_rng(seed), Workings(), plant()[:110]
    for count in range(60, 90):
        if rng.random() < 0.4:
            whole = changed(whole, rng)
        data = whole[: count - int(rng.integers(3))]
        reused, afresh = Fit(Hindcast(trained(), data, workings)), fit(trained(), data)
        assert reused.held == afresh.held
        assert reused.forward == pytest.approx(afresh.forward, abs=1e-6, nan_ok=True)
        one, other = (fitted.predict(whole.windows[count], whole.drawn_at[count]) for fitted in (reused, afresh))
        assert (one.value, one.upper, one.bias) == pytest.approx((other.value, other.upper, other.bias), abs=1e-5)


def test_one_more_assay_factorises_nothing_afresh(monkeypatch):
    workings = Workings()
    Hindcast(trained(), plant()[:100], workings)
    expected = fit(trained(), plant()[:101]).forward
    monkeypatch.delattr(Cholesky, "of")
    assert Hindcast(trained(), plant()[:101], workings).forward == pytest.approx(expected, nan_ok=True)
