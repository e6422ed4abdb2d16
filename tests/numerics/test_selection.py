import numpy as np
import pytest

from softsensor.numerics.scaling import standardised
from softsensor.numerics.search import Budget
from softsensor.numerics.selection.annealed import choose
from softsensor.numerics.selection.evolved import Problem, evolve_columns
from softsensor.numerics.selection.forward_error import ForwardError
from softsensor.numerics.selection.shortlist import Candidates, Shortlist, shortlist


def candidates(x):
    count = x.shape[1]
    return Candidates(standardised(x), np.arange(count), np.zeros(count), 1 + 2 * np.log(count))


def chosen(x, y, rng):
    listed = shortlist(candidates(x), standardised(y))
    few = listed.columns()
    choice = choose(candidates(x)[few], standardised(y), len(listed.columns(listed.sound)), rng, drifts=True)
    return sorted(few[choice.columns])


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_five_inputs_of_friedmans_function_among_fifty(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((200, 50))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    assert chosen(x, y + rng.standard_normal(200), rng) == [0, 1, 2, 3, 4]


def test_the_annealing_finds_inputs_that_it_was_not_started_with():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((150, 15))
    y = np.sin(2 * x[:, 11]) + x[:, 14] + 0.1 * rng.standard_normal(150)
    choice = choose(candidates(x), standardised(y), 2, rng, drifts=False)
    assert choice.columns.tolist() == [11, 14]
    assert min(choice.losses.values()) > 1


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_only_wander_like_the_target_are_not_chosen(seed):
    rng = np.random.default_rng(seed)
    walks = rng.standard_normal((200, 41)).cumsum(axis=0)
    assert np.abs(np.corrcoef(walks.T)[0, 1:]).max() > 0.5
    assert chosen(walks[:, 1:], walks[:, 0], rng) == []


def test_one_of_two_copies_is_enough_and_a_blunder_does_not_hide_it():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((150, 10))
    x[:, 1] = 3 * x[:, 0] + 1
    y = x[:, 0] + 0.2 * rng.standard_normal(150)
    y[40], x[70, :2] = 1e4, 1e6
    assert chosen(x, y, rng) in ([0], [1])


def test_gep_finds_inputs_that_it_was_not_started_with_and_drops_a_wrong_one():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((120, 15))
    y = standardised(np.sin(2 * x[:, 11]) + 2 * x[:, 14] + 0.1 * rng.standard_normal(120))
    misleading = Shortlist([(3,)], sound=1, alone=np.zeros(15), persistence=0.0)
    problem = Problem(candidates(x), ForwardError(candidates(x), y, drifts=False), misleading)
    found = evolve_columns(problem, Budget(population=20, generations=30), rng)
    assert found.columns.tolist() == [14, 11]
    assert found.history[-1] < found.history[0] / 3
