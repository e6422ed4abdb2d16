"""Every term's predictions and slopes follow from its matrix."""

import numpy as np
import pytest

from softsensor.model.features.bank import Bank
from softsensor.model.features.points import Points
from softsensor.model.features.steps import Steps
from softsensor.model.kernels.drift import Drift
from softsensor.model.kernels.jumps import Jumps
from softsensor.model.kernels.linear import Linear
from softsensor.model.kernels.radial import Radial

RNG = np.random.default_rng(0)
BANK = Bank(RNG.uniform(0, 3, (2, 3)), RNG.uniform(0.3, 1, (2, 3)), RNG.uniform(0.5, 2, (2, 3)))
SHARED_BANK = Bank(np.array([[0.5, 2.0]]), np.array([[0.4, 0.8]]), np.array([[1.0, 0.5], [0.2, 1.5]]))
TERMS = {
    "radial": Radial(BANK, variance=0.7, fade_time=9.0, sigma=1.3),
    "lasting radial": Radial(BANK, variance=1.0, fade_time=None, sigma=0.8),
    "linear": Linear(BANK),
    "drift": Drift(fast_variance=0.2, fast_time=1.5, slow_variance=0.4, slow_time=20.0),
    "jumps": Jumps(scale=0.6),
}
every_term = pytest.mark.parametrize("term", TERMS.values(), ids=TERMS)

# Twelve assays in no order, and four points after them. One cleaning falls among the later points.
X = RNG.normal(size=(2, 16, 41))
TIMES = np.append(RNG.permutation(12), [11, 11.5, 14, 40])
STEPS = Steps.declared(np.array([3.5, 13.0]), TIMES[:12]).with_jump(7.0, 2.5)
ALL = Points(X, TIMES, STEPS)
ASSAYS = Points(X[:, :12], TIMES[:12], STEPS)
LATER = Points(X[:, 12:], TIMES[12:], STEPS)
WAITS = LATER.times - 11
WEIGHTS = RNG.normal(size=12)


@every_term
def test_the_matrix_is_a_covariance(term):
    matrix = term.matrix(ALL)
    assert matrix == pytest.approx(matrix.T)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    assert np.ptp(matrix) > 0.1


@every_term
def test_predictions_are_those_of_the_matrix(term):
    matrix = term.matrix(ALL)
    part = term.solved([term], ASSAYS, WEIGHTS[None], with_variance=True).at(LATER, WAITS)
    assert part.means[0] == pytest.approx(matrix[12:, :12] @ WEIGHTS)
    assert part.cross == pytest.approx(matrix[12:, :12], abs=1e-6)
    assert np.broadcast_to(part.diagonal, 4) == pytest.approx(matrix.diagonal()[12:])
    assert term.solved([term], ASSAYS, WEIGHTS[None], with_variance=False).at(LATER, WAITS).means == pytest.approx(
        part.means
    )


@every_term
def test_drift_is_the_change_since_the_draws_with_the_inputs_at_their_centres(term):
    solved = term.solved([term], ASSAYS, WEIGHTS[None], with_variance=False)
    centred = Points(np.concatenate([ASSAYS.x, np.zeros(X.shape)], axis=1), np.append(ASSAYS.times, TIMES), STEPS)
    levels = term.matrix(centred)[12:, :12] @ WEIGHTS
    assert solved.at(LATER, WAITS).drifts[0] == pytest.approx(levels[12:] - levels[:12].mean(), abs=1e-6)


@every_term
def test_slopes_are_those_of_the_predictions(term):
    solved = term.solved([term], ASSAYS, WEIGHTS[None], with_variance=False)
    move = 1e-6 * np.random.default_rng(1).normal(size=LATER.x.shape)
    up, down = (solved.at(Points(LATER.x + sign * move, LATER.times, STEPS), WAITS).means[0] for sign in (1, -1))
    slopes = term.slopes(ASSAYS, WEIGHTS, LATER.x, LATER.times)
    assert (slopes * move).sum(axis=(0, 2)) == pytest.approx((up - down) / 2, rel=1e-5, abs=1e-14)


@pytest.mark.parametrize(
    "terms",
    [
        (TERMS["radial"], Radial(SHARED_BANK, variance=0.3, fade_time=None, sigma=2.0), TERMS["lasting radial"]),
        (TERMS["linear"], Linear(SHARED_BANK)),
        (TERMS["drift"], Drift(fast_variance=0.5, fast_time=0.7, slow_variance=0.1, slow_time=8.0)),
        (TERMS["jumps"], Jumps(scale=2.0)),
    ],
)
def test_terms_that_are_solved_together_give_what_each_gives_alone(terms):
    weights = np.random.default_rng(2).normal(size=(len(terms), 12))
    together = terms[0].solved(terms, ASSAYS, weights, with_variance=True).at(LATER, WAITS)
    assert together.cross == pytest.approx(terms[0].matrix(ALL)[12:, :12], abs=1e-6)
    for place, term in enumerate(terms):
        alone = term.solved([term], ASSAYS, weights[[place]], with_variance=False).at(LATER, WAITS)
        assert together.means[place] == pytest.approx(alone.means[0])
        assert together.drifts[place] == pytest.approx(alone.drifts[0])


def test_terms_add_up_and_can_all_be_made_blind_to_an_input():
    kernel = TERMS["radial"] + TERMS["linear"] + TERMS["drift"]
    assert kernel.matrix(ALL) == pytest.approx(sum(TERMS[name].matrix(ALL) for name in ("radial", "linear", "drift")))
    slopes = kernel.without(np.array([True, False])).slopes(ASSAYS, WEIGHTS, LATER.x, LATER.times)
    assert slopes.any(axis=(1, 2)).tolist() == [False, True]
