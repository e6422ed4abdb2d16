import numpy as np
import pytest

from benchmarks.sensed_plant import MINUTE, SensedPlant
from softsensor.model.filters import AGES
from softsensor.model.timing import Timing


def test_a_steady_product_gets_no_noise_and_a_ramp_its_mean_square_shift():
    response = np.zeros((1, len(AGES)))
    response[0, 15] = 2
    steady_and_ramp = np.array([[np.ones(len(AGES)), 0.5 * np.arange(len(AGES))]])
    assert Timing(response, reach=3).noise(steady_and_ramp) == pytest.approx([0, np.mean(np.arange(-3, 4) ** 2)])


@pytest.mark.parametrize(("time_error", "reach"), [(0, None), (30 * MINUTE, 10)])
def test_wrong_draw_times_are_noticed_and_right_ones_are_left_alone(time_error, reach):
    sensed = SensedPlant(seed=13, time_error=time_error)
    sensed.step(10)
    timing = sensed.engine.model.recipe.units.timing
    assert (timing and timing.reach) == reach
