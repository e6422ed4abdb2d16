import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der

from softsensor.numerics.descent import descend


def valley(point):
    return rosen(point), rosen_der(point)


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_the_lowest_point_of_a_badly_scaled_bowl(seed):
    rng = np.random.default_rng(seed)
    axes, _ = np.linalg.qr(rng.normal(size=(12, 12)))
    curvature = axes * np.geomspace(1, 300, 12) @ axes.T
    lowest = rng.normal(size=12)

    def bowl(point):
        gradient = curvature @ (point - lowest)
        return gradient @ (point - lowest) / 2, gradient

    assert descend(bowl, np.zeros(12), 80, tolerance=1e-12) == pytest.approx(lowest, abs=1e-3)


def test_it_follows_a_curved_valley():
    assert descend(valley, np.zeros(4), 200, tolerance=1e-12) == pytest.approx(np.ones(4), abs=1e-3)


@pytest.mark.parametrize("evaluations", [1, 2, 3, 10])
def test_it_keeps_to_its_budget_and_never_ends_higher(evaluations):
    seen = []
    start = np.array([-1.2, 1.0])
    found = descend(lambda point: seen.append(point) or valley(point), start, evaluations, tolerance=0)
    assert len(seen) == evaluations
    assert rosen(found) <= rosen(start)


@pytest.mark.parametrize("beyond", [np.nan, np.inf])
def test_it_steps_back_from_a_cost_that_is_not_finite(beyond):
    def walled(point):
        return (point[0] - 0.2) ** 2 if point[0] < 0.5 else beyond, 2 * (point - 0.2)

    assert descend(walled, np.zeros(1), 10, tolerance=1e-12) == pytest.approx([0.2])


def test_it_stays_at_a_minimum():
    assert descend(valley, np.ones(3), 10, tolerance=0).tolist() == [1, 1, 1]
