import numpy as np
import pytest

from benchmarks.sensed_plant import MINUTE, SensedPlant
from softsensor.model.features.draw_times import DrawTimeError
from softsensor.model.features.lags import AGES


def test_a_steady_product_gets_no_noise_and_a_ramp_its_mean_square_shift():
    response = np.zeros((1, len(AGES)))
    response[0, 15] = 2
    steady_and_ramp = np.array([[np.ones(len(AGES)), 0.5 * np.arange(len(AGES))]])
    variances = DrawTimeError(response, reach=3).variance(steady_and_ramp)
    assert variances == pytest.approx([0, np.mean(np.arange(-3, 4) ** 2)])


@pytest.mark.parametrize(("time_error", "reach"), [(0, None), (30 * MINUTE, 10)])
def test_wrong_draw_times_are_noticed_and_right_ones_are_left_alone(time_error, reach):
    sensed = SensedPlant(seed=13, time_error=time_error)
    sensed.step(10)
    error = sensed.engine.fitted.model.hyperparameters.units.draw_time_error
    assert (error and error.reach) == reach
