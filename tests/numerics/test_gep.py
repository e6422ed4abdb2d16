"""Karva decoding against a plain tree walk, and what each operator may and may not change."""

from collections import deque
from itertools import islice

import numpy as np
import pytest

from softsensor.numerics.gep import operators
from softsensor.numerics.gep.evolution import evolve
from softsensor.numerics.gep.genome import Layout, Population
from softsensor.numerics.gep.karva import decode, express
from softsensor.numerics.parents import roulette, tournament
from softsensor.numerics.tuners.gep import LAYOUT, schedule

FUNCTIONS = len(LAYOUT.functions)
OPERATORS = [*(operator for operator, _ in schedule(0)), operators.blend_constants]


def changed_by(operator, rate=1.0, size=60):
    rng = np.random.default_rng(size)
    before = Population.random(LAYOUT, size, rng)
    after = before[np.arange(size)]
    operator(after, rate, rng)
    return before, after


def walk(gene, leaves):
    """The value and size of a gene's tree, built breadth first with a queue."""
    symbols = iter(gene)
    root = [next(symbols)]
    waiting, size = deque([root]), 1
    while waiting:
        node = waiting.popleft()
        if node[0] < FUNCTIONS:
            node += [[next(symbols)], [next(symbols)]]
            waiting += node[1:]
            size += 2

    def value(node):
        return LAYOUT.functions[node[0]](*map(value, node[1:])) if node[1:] else leaves[node[0] - FUNCTIONS]

    with np.errstate(all="ignore"):
        return value(root), size


def test_the_tuners_chromosome_is_the_papers():
    assert (LAYOUT.genes, LAYOUT.head, LAYOUT.length - LAYOUT.head, LAYOUT.constants) == (5, 15, 16, 10)


def test_a_gene_is_read_breadth_first():
    # * + - a b c d is (a + b) * (c - d).
    symbols = np.array([[[2, 0, 1, 4, 5, 6, 7]]])
    assert express(Layout(4, head=3), symbols, np.array([1.0, 2, 9, 4]), symbols - FUNCTIONS) == 15


@pytest.mark.parametrize("function_share", [0.0, 0.5, 0.8, 1.0])
def test_a_population_is_expressed_as_a_tree_walk_would(function_share):
    rng = np.random.default_rng(0)
    symbols = Population.random(Layout(10, function_share=function_share), 30, rng).symbols
    leaves = rng.normal(size=(10, 6))
    values, sizes = zip(*(walk(gene, leaves) for gene in symbols.reshape(-1, LAYOUT.length)), strict=True)
    np.testing.assert_array_equal(express(LAYOUT, symbols, leaves, symbols - FUNCTIONS).reshape(-1, 6), values)
    np.testing.assert_array_equal(decode(LAYOUT, symbols)[1].sum(axis=-1).ravel(), sizes)


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_operator_changes_genes_and_keeps_them_valid(operator):
    before, after = changed_by(operator, size=301)
    assert (before.symbols != after.symbols).any() or (before.constants != after.constants).any()
    assert (after.symbols[..., LAYOUT.head :] >= FUNCTIONS).all()
    assert set(after.symbols.flat) == set(range(FUNCTIONS + LAYOUT.terminals))
    assert (np.abs(after.constants) <= LAYOUT.constant_range).all()


@pytest.mark.parametrize("operator", OPERATORS)
def test_at_rate_zero_nothing_changes(operator):
    before, after = changed_by(operator, rate=0.0)
    assert (before.symbols == after.symbols).all()
    assert (before.constants == after.constants).all()


def test_mutation_changes_one_position_of_a_gene_at_a_falling_rate():
    before, after = changed_by(operators.mutate)
    assert (before.symbols != after.symbols).sum(axis=-1).max() == 1
    assert dict(schedule(0))[operators.mutate] > dict(schedule(50))[operators.mutate] > 0


@pytest.mark.parametrize(
    ("operator", "places"), [(operators.transpose_insertion, range(1, 15)), (operators.transpose_root, [0])]
)
def test_a_transposition_inserts_a_run_of_the_chromosome_into_one_head(operator, places):
    before, after = changed_by(operator)
    assert (before.symbols != after.symbols).any(axis=(1, 2)).mean() > 0.5
    for old, new in zip(before.symbols, after.symbols, strict=True):
        genes = np.flatnonzero((old != new).any(axis=1))
        assert len(genes) <= 1
        runs = [gene[start : start + size] for gene in old.tolist() for start in range(31) for size in (1, 2, 3)]
        for gene in genes:
            head, tail = old[gene, :15].tolist(), old[gene, 15:].tolist()
            assert new[gene].tolist() in ((head[:at] + run + head[at:])[:15] + tail for at in places for run in runs)
            assert new[gene, 0] < FUNCTIONS or operator is operators.transpose_insertion


def test_gene_transposition_moves_a_gene_and_its_constants_to_the_front():
    before, after = (np.dstack([one.symbols, one.constants]).tolist() for one in changed_by(operators.transpose_gene))
    for old, new in zip(before, after, strict=True):
        old.remove(new[0])
        assert old == new[1:]


@pytest.mark.parametrize(
    ("operator", "most_cuts"),
    [(operators.recombine_one_point, 1), (operators.recombine_two_point, 2), (operators.recombine_gene, 2)],
)
def test_recombination_swaps_one_stretch_between_two_mates(operator, most_cuts):
    parent = np.arange(200)[:, None, None] % 2
    population = Population(LAYOUT, parent + np.full((200, 5, 31), FUNCTIONS), parent + np.zeros((200, 5, 10)))
    operator(population, 1.0, np.random.default_rng(0))
    origin = population.symbols - FUNCTIONS
    assert (origin[::2] + origin[1::2] == 1).all()
    assert np.abs(np.diff(origin.reshape(200, -1))).sum(axis=1).max() == most_cuts
    assert (population.constants == origin[..., :1]).all()
    if operator is operators.recombine_gene:
        assert (origin == origin[..., :1]).all()
        assert (origin[::2, :, 0].sum(axis=1) == 1).all()


def test_arithmetic_crossover_keeps_the_sum_of_two_mates():
    before, after = (one.constants for one in changed_by(operators.blend_constants))
    assert after[::2] + after[1::2] == pytest.approx(before[::2] + before[1::2])


def test_roulette_picks_in_proportion_to_fitness():
    parents = roulette(np.tile([-1.0, -3.0, np.inf], 4000), np.random.default_rng(0))
    assert np.bincount(parents % 3, minlength=3) / len(parents) == pytest.approx([0.25, 0.75, 0], abs=0.02)


@pytest.mark.parametrize("select", [tournament, roulette])
def test_the_best_individual_always_survives(select):
    def errors_of(population):
        errors = -1 / (1 + np.abs(population.constants - 0.3).sum(axis=(1, 2)))
        return np.where(population.symbols[:, 0, 0] == 0, np.nan, errors)

    rng = np.random.default_rng(0)
    run = list(islice(evolve(Population.random(LAYOUT, 20, rng), errors_of, schedule, rng, select), 40))
    errors = [error for _, error in run]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < errors[0]
    assert errors == [errors_of(best)[0] for best, _ in run]
