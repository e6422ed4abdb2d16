import numpy as np
import pytest

from softsensor.model.features.lags import block_means, describe, geometric_weights


def test_block_means_pass_over_gaps():
    windows = np.tile(np.arange(41.0)[None, :, None], (1, 1, 2))
    windows[0, :4, 1] = np.nan
    # The spans begin at the ages 0, 1, 2, 3, 5, 8, 14 and 24.
    whole, gapped = block_means(windows, 8).reshape(8, 2).T
    assert whole.tolist() == [0, 1, 2, 3.5, 6, 10.5, 18.5, 32]
    assert gapped[2:5] == pytest.approx([np.nan, 4, 6], nan_ok=True)


def test_a_control_systems_filter_is_described_by_its_dead_time_and_lag():
    dead_time, lag = describe(geometric_weights(7, np.exp(-1 / 4)), None, None)
    assert dead_time == pytest.approx(7, abs=0.5)
    assert lag == pytest.approx(4, rel=0.1)
