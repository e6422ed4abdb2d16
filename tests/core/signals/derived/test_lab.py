import numpy as np
import pytest

from softsensor.core.records import Assay
from softsensor.core.signals.derived.lab import LabSeries
from softsensor.core.signals.readings import Quality

HOUR = 3600.0


def series(values):
    """Drawn every four hours, and reported two hours later."""
    return LabSeries(
        Assay(row, 4 * HOUR * row, (4 * row + 2) * HOUR, value, "hand") for row, value in enumerate(values)
    )


@pytest.mark.parametrize("correlation", [0.0, 0.6, 0.95])
def test_the_variance_that_an_old_result_claims_is_that_of_its_real_error(correlation):
    rng = np.random.default_rng(0)
    values = [0.0]
    for shock in rng.normal(size=400):
        values.append(correlation * values[-1] + shock)
    errors, claimed = [], []
    for row in range(100, 400):
        known, at = series(values[:row]), np.array([4 * HOUR * row])
        errors.append(known.values(at) - values[row])
        claimed.append(known.variance(at))
    assert np.mean(np.square(errors)) == pytest.approx(np.mean(claimed), rel=0.2)


def test_a_result_counts_from_its_draw_and_is_less_sure_as_it_ages():
    feed = series([10, 11, 13, 12, 14, 15])
    draws = 4 * HOUR * np.arange(6)
    np.testing.assert_allclose(feed.values(draws), [10, 11, 13, 12, 14, 15])
    assert np.isnan(feed.values(np.array([-1.0])))
    variances = feed.variance(draws[-1] + HOUR * np.arange(8))
    assert variances[0] == 0
    assert (np.diff(variances) > 0).all()
    _, quality = feed.latest(np.array([-1, draws[-1] + 6 * HOUR, draws[-1] + 15 * HOUR]))
    assert quality.tolist() == [Quality.MISSING, Quality.GOOD, Quality.STALE]


def test_a_retracted_result_leaves_no_trace_and_replicates_count_as_one():
    feed, times = series([10, 11, 13, 12]), HOUR * np.arange(20)
    typo = feed.revised([Assay(9, 5 * HOUR, 6 * HOUR, 110, "hand")])
    undone = typo.revised([Assay(9, 5 * HOUR, 6 * HOUR, 110, "hand", decision="retracted")])
    np.testing.assert_array_equal(undone.values(times), feed.values(times))
    assert feed.revised([Assay(9, 4 * HOUR, 6 * HOUR, 12, "hand")]).values(times)[4] == pytest.approx(11.5)
