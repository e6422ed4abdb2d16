"""What every tuner promises, and the objective that they share."""

import numpy as np
import pytest

from softsensor.errors import UserError
from softsensor.numerics.distances import rbf, squared_distances
from softsensor.numerics.lssvm import Solution
from softsensor.numerics.search import Box, Budget, converge
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.surface import leave_one_out
from softsensor.numerics.surface.curve import Curve
from softsensor.numerics.surface.slices import Slice, c_lattice, walk
from softsensor.numerics.tuners import TUNERS, annealing, search
from softsensor.numerics.types import no_progress

BOX = Box((-2.0, -1.5), (8.0, 1.5))
every_tuner = pytest.mark.parametrize("tuner", TUNERS)


def two_basins(points):
    """Least, 1, at (5, -0.5), beside a broad decoy."""
    return np.minimum(1 + (((points - (5, -0.5)) / (2, 0.6)) ** 2).sum(axis=1), 1.5 + 0.02 * (points**2).sum(axis=1))


@every_tuner
@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_deeper_basin(tuner, seed):
    found = search(two_basins, BOX, tuner, seed)
    assert found.error < 1.01
    assert found.error == pytest.approx(two_basins(found.point[None])[0])
    assert found.point == pytest.approx([5, -0.5], abs=0.2)
    assert found.history[-1] == found.error
    assert len(found.history) < 100


@every_tuner
def test_it_closes_in_far_better_than_random_draws_would(tuner):
    """Of the 2,000 or so points that a search tries, the best random one would lie about 0.07 from the bottom."""

    def cone(points):
        return 1e-6 + np.linalg.norm(points - (4.321, -0.567), axis=1)

    budget = Budget(generations=30, patience=30)
    assert np.median([search(cone, BOX, tuner, seed, budget=budget).error for seed in range(5)]) < 0.02


@every_tuner
def test_it_reaches_a_corner_and_never_leaves_the_box(tuner):
    def slope(points):
        assert ((points >= BOX.lower) & (points <= BOX.upper)).all()
        return 2 + points[:, 1] + np.exp(-points[:, 0] / 4)

    assert search(slope, BOX, tuner).point == pytest.approx([8, -1.5], abs=0.2)


@every_tuner
def test_a_warm_start_is_kept_unless_beaten_and_nan_ranks_last(tuner):
    def needle(points):
        return np.where(np.abs(points - (3.21, 0.123)).sum(axis=1) < 1e-9, 1.0, np.where(points[:, 0] < 0, np.nan, 2.0))

    assert search(needle, BOX, tuner, start=(3.21, 0.123)).point == pytest.approx([3.21, 0.123])


@pytest.mark.parametrize("tuner", ["gep", "pso", "ga", "annealing"])
def test_the_seed_decides_the_run(tuner):
    first, again, other = (search(two_basins, BOX, tuner, seed).history for seed in (1, 1, 2))
    assert first == again != other


def test_a_full_run_scores_sixty_chromosomes_five_hundred_times():
    sizes, shares = [], []

    def counted(points):
        sizes.append(len(points))
        return two_basins(points)

    search(counted, BOX, budget=Budget(patience=500), progress=lambda done, _: shares.append(done))
    assert sizes == [60] * 500
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_an_unknown_tuner_is_refused_with_the_choices():
    with pytest.raises(UserError, match="no tuner 'bees'; choose one of gep, pso, ga, annealing, grid"):
        search(two_basins, BOX, "bees")


def test_annealing_finds_bits_together_with_real_genes():
    rng = np.random.default_rng(0)
    wanted = np.array([0.3, 0.8, *(rng.random(30) < 0.2)])

    def distance(points):
        assert np.isin(points[:, 2:], (0, 1)).all()
        return 1 + np.abs(points - wanted).sum(axis=1)

    first = np.hstack([rng.random((30, 2)), rng.random((30, 30)) < 0.5])
    assert converge(annealing.generations(distance, first, rng, bits=30), Budget()).point == pytest.approx(
        wanted, abs=0.02
    )


def test_a_curve_is_a_parabola_around_its_best_place():
    curve = Curve({at: (at - 1.4) ** 2 for at in (-3.0, 0.0, 1.0, 2.0)})
    assert curve(np.array([0.5, 1.4, 2.0])) == pytest.approx([0.81, 0, 0.36])
    assert curve.promising(gain=0.15, finest=0.1) == pytest.approx(1.4)
    assert curve.promising(gain=0.17, finest=0.1) is None


@pytest.mark.parametrize(("best", "most_slices"), [(0.5, 2), (0.3, 4), (-0.2, 7)])
def test_a_walk_narrows_sigma_only_while_that_gains(best, most_slices):
    def measure(log_sigma, guess, rough):
        return Slice(0.01 * (c_lattice(BOX) - 3) ** 2 + (log_sigma - best) ** 2)

    surface = walk(measure, BOX, (2.0, 0.5), no_progress)
    assert surface.best == pytest.approx((3, best), abs=0.06)
    assert len(surface.floor.places) <= most_slices


@pytest.mark.parametrize("rows", [80, 220])
@pytest.mark.parametrize("noise", [0.01, 0.1, 0.5])
def test_gep_on_the_interpolated_objective_comes_near_a_dense_grids_best(rows, noise):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (rows, 2))
    y = np.sin(2 * x[:, 0]) * np.cos(x[:, 1]) + noise * rng.normal(size=rows)
    distances = squared_distances(x, x)
    found = search(leave_one_out(lambda sigma: rbf(distances, sigma), y, BOX), BOX)
    c, sigma = 10**found.point
    exact = Solution.of(rbf(distances, sigma), y, c).error
    spectra = (Spectrum.of_kernel(rbf(distances, sigma)) for sigma in np.logspace(-1.5, 1.5, 61))
    assert exact < 1.02 * min(spectrum.left_out_errors(y, np.logspace(-2, 8, 101)).min() for spectrum in spectra)
    assert found.error == pytest.approx(exact, rel=0.02)
