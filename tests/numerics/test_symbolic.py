import numpy as np
import pytest

from softsensor.numerics.gep.genome import Population
from softsensor.numerics.search import Budget
from softsensor.numerics.symbolic.expression import columns, divide, evaluate, literal, operations, render
from softsensor.numerics.symbolic.genes import gene_trees, gene_values, layout_for
from softsensor.numerics.symbolic.regression import FORECASTING_PAPER, LEAST_SQUARES, regress
from tests.support.structured_text import calculate

BUDGET = Budget(population=150, generations=80, patience=30)


def test_any_gene_has_the_same_value_as_arrays_as_a_tree_and_as_text():
    rng = np.random.default_rng(0)
    x = np.vstack([np.zeros(3), rng.standard_normal((5, 3))])
    population = Population.random(layout_for(3, genes=3, head=6), 150, rng)
    values, _ = gene_values(population, x.T)
    for individual in range(len(population)):
        for gene, tree in enumerate(gene_trees(population[individual : individual + 1], 3)):
            # The tree's constants have four digits.
            assert evaluate(tree, x) == pytest.approx(values[individual, gene], rel=0.01, abs=0.02)
            read = [calculate(render(tree, "abc"), dict(zip("abc", row, strict=True))) for row in x.tolist()]
            assert read == pytest.approx(evaluate(tree, x), rel=1e-12, abs=1e-12)


def test_each_question_mark_takes_the_next_constant_of_its_gene():
    layout = layout_for(1, genes=1, head=2)
    minus, times, variable, mark = 1, 2, 4, 5
    gene = Population(layout, np.array([[[minus, times, mark, mark, variable]]]), np.array([[[2.0, 3.0, 9.0]]]))
    assert gene_values(gene, np.array([[10.0]]))[0].item() == 3 * 10 - 2
    assert render(gene_trees(gene, 1)[0], "x") == "3.0 * x - 2.0"


def test_division_has_no_pole_and_no_jump():
    quotients = divide(np.ones(2001), np.linspace(-1, 1, 2001))
    assert quotients.max() == 2
    assert np.abs(np.diff(quotients)).max() < 0.005
    assert divide(np.array([6.0]), np.array([3.0])) == 2


@pytest.mark.parametrize("number", [1e-7, 3e22, 2.0, -0.125, 1.5e-9])
def test_a_literal_is_exact_and_has_a_decimal_point(number):
    assert float(literal(number)) == number
    assert "." in literal(number)


@pytest.mark.parametrize("breeding", [LEAST_SQUARES, FORECASTING_PAPER])
def test_it_recovers_a_formula_and_leaves_out_idle_variables(breeding):
    rng = np.random.default_rng(1)
    x = rng.standard_normal((400, 5))
    y = 1000 + 2.5 * x[:, 0] * x[:, 1] - 0.7 * x[:, 3]
    found = regress(x[:200], y[:200], 4, BUDGET, rng, symbol_cost=1.5, breeding=breeding).point
    assert set(columns(found)) == {0, 1, 3}
    assert operations(found) <= 7
    assert evaluate(found, x[200:]) == pytest.approx(y[200:], abs=0.02)


def test_noise_gets_no_long_formula_and_the_same_seed_gives_the_same_one():
    x, y = np.split(np.random.default_rng(2).standard_normal((200, 6)), [5], axis=1)
    first, again = (regress(x, y[:, 0], 6, BUDGET, np.random.default_rng(3), symbol_cost=1.5) for _ in range(2))
    assert first == again
    assert operations(first.point) <= 4
