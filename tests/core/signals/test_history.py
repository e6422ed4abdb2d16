import numpy as np
import pytest

from softsensor.core.records import Window
from softsensor.core.signals.history import TagHistory, cut_window, project, window_step
from softsensor.core.signals.readings import Quality
from softsensor.model import WINDOW_STEPS
from tests.support import toy

SETTINGS = toy.settings(lag_range=60 * WINDOW_STEPS)
HOLDS = np.full(3, 600.0)


def test_with_a_row_each_step_a_window_is_the_rows_newest_first():
    values = np.random.default_rng(0).normal(size=(300, 3))
    window = cut_window(SETTINGS, toy.readings(60.0 * np.arange(300), values), 200 * 60.0, HOLDS)
    np.testing.assert_allclose(window.cells, values[200::-1][: WINDOW_STEPS + 1], atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_window_is_the_mean_of_held_values_however_it_was_fed(seed):
    rng = np.random.default_rng(seed)
    times = np.cumsum(rng.integers(15, 200, 300)).astype(float)
    readings, at = toy.readings(times, rng.normal(size=(300, 3))), times[-1] + 7
    history = TagHistory(SETTINGS)
    for row in range(300):
        history.extend(readings[row : row + 1], HOLDS)
    each_second = readings.values[np.searchsorted(times, at - 0.5 - np.arange(60 * WINDOW_STEPS)) - 1]
    expected = np.r_[readings.values[-1:], each_second.reshape(WINDOW_STEPS, 60, 3).mean(axis=1)]
    np.testing.assert_allclose(history.cells(at, HOLDS), expected, atol=1e-9)
    np.testing.assert_allclose(cut_window(SETTINGS, readings, at, HOLDS).cells, expected, atol=1e-9)


def test_a_long_gap_is_missing_and_the_reading_before_it_goes_stale():
    history = TagHistory(SETTINGS)
    history.extend(toy.readings(60.0 * np.arange(100), np.ones((100, 3))), HOLDS)
    holds = np.array([600.0, 600, 1e6])
    assert history.quality(6000 + 900, holds).tolist() == [Quality.STALE, Quality.STALE, Quality.GOOD]
    cells = history.cells(5940 + 900, holds)
    assert np.isnan(cells[:16, 0]).all()
    np.testing.assert_allclose(cells[16:, 0], 1)
    np.testing.assert_allclose(cells[:, 2], 1)


def test_an_old_window_is_projected_by_name_and_by_time():
    cells = np.arange(WINDOW_STEPS + 1.0)[:, None] * [1, -1]
    step = window_step(SETTINGS)
    seen = project(Window(("a", "b"), step, cells), ("b", "new"), step / 2)
    assert seen[:5, 0].tolist() == [0, -1, -1, -2, -2]
    assert np.isnan(seen[:, 1]).all()
    assert np.isnan(project(Window(("a", "b"), step, cells), ("a",), 2 * step)[WINDOW_STEPS // 2 + 1 :]).all()
