"""Evolves y ≈ b + Σ wᵢ geneᵢ(x). GEP finds the genes, and least squares gives each chromosome its weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from softsensor.numerics.gep import operators
from softsensor.numerics.gep.evolution import evolve
from softsensor.numerics.gep.genome import Population
from softsensor.numerics.parents import Selection, roulette, tournament
from softsensor.numerics.search import Budget, Found, converge
from softsensor.numerics.selection.stepwise import centred_differences
from softsensor.numerics.symbolic.expression import Expression, Operation, combine, evaluate, rounded
from softsensor.numerics.symbolic.genes import gene_trees, gene_values, layout_for, plant_terms
from softsensor.numerics.types import Floats, Progress, no_progress

HEAD = 5
# Keeps near copies of a gene from cancelling each other with huge weights.
_RIDGE = 1e-4
# A gene whose sum of squares is below this varies only by rounding.
_CONSTANT = 1e-9
# Each chromosome has about this many of its genes mutated, however many it has.
_MUTATED_GENES = 2
# In units of the target's standard deviation: the paper's M, and the error that it counts as none.
_SELECTION_RANGE, _PRECISION = 1.0, 0.01


def _squared_error(residuals: Floats, penalty: Floats) -> Floats:
    errors: Floats = np.sqrt(np.einsum("ij,ij->i", residuals, residuals) / residuals.shape[1]) * penalty
    return errors


def _negative_fitness(residuals: Floats, penalty: Floats) -> Floats:
    """-Σ (M - |error|)"""
    sizes = np.abs(residuals)
    # With no floor, an exact fit would pay nothing for its length.
    total = np.where(sizes > _PRECISION, sizes, 0).sum(axis=1) + _PRECISION
    errors: Floats = total * penalty - _SELECTION_RANGE * residuals.shape[1]
    return errors


@dataclass(frozen=True)
class Breeding:
    """How chromosomes are judged, chosen and changed. `error` takes residuals and a factor for each one's length."""

    error: Callable[[Floats, Floats], Floats]
    select: Selection
    changes: tuple[tuple[operators.Operator, float], ...]


_SHARED = ((operators.transpose_gene, 0.1), (operators.recombine_one_point, 0.3), (operators.blend_constants, 0.3))
LEAST_SQUARES = Breeding(
    _squared_error,
    partial(tournament, entrants=6),
    (
        *_SHARED,
        (operators.mutate_constants, 0.5),
        (operators.transpose_insertion, 0.1),
        (operators.transpose_root, 0.2),
        (operators.recombine_two_point, 0.3),
        (operators.recombine_gene, 0.3),
    ),
)
FORECASTING_PAPER = Breeding(_negative_fitness, roulette, _SHARED)


def regress(
    x: Floats,
    y: Floats,
    genes: int,
    budget: Budget,
    rng: np.random.Generator,
    *,
    symbol_cost: float = 0.0,
    start: Sequence[tuple[int, ...]] = (),
    breeding: Breeding = LEAST_SQUARES,
    persistence: float = 0.0,
    progress: Progress = no_progress,
) -> Found[Expression]:
    """The best formula in the columns of x (rows, variables), which are scaled to a spread of about 1.

    Each symbol must repay `symbol_cost` of log-likelihood. `start` lists promising terms, best first. If the rows
    are in time order and the target drifts, `persistence` is the share of an error that lasts into the next row.
    """
    variables = np.ascontiguousarray(x.T)
    target = centred_differences(y / (y.std() or 1.0), persistence)

    def errors_of(population: Population) -> Floats:
        values, sizes = gene_values(population, variables)
        values = centred_differences(values, persistence, axis=-1)
        weights = _weights(values, target)
        # A gene that is constant is left out of the formula, so it costs nothing.
        symbols = np.where(weights == 0, 0, sizes + 1).sum(axis=1)
        return breeding.error(target - (weights[:, None] @ values)[:, 0], np.exp(symbol_cost * symbols / len(y)))

    population = Population.random(layout_for(len(variables), genes, HEAD), budget.population, rng)
    plant_terms(population, start)
    changes = ((operators.mutate, min(_MUTATED_GENES / genes, 1.0)), *breeding.changes)
    found = converge(evolve(population, errors_of, lambda _: changes, rng, breeding.select), budget, progress)
    return Found(_weighted_sum(gene_trees(found.point, len(variables)), x, y, persistence), found.error, found.history)


def _weights(values: Floats, target: Floats) -> Floats:
    """Least-squares weights (..., genes) of centred values (..., genes, rows). A constant gene gets 0."""
    gram = values @ values.swapaxes(-1, -2)
    diagonal = np.einsum("...jj->...j", gram)
    varies = diagonal > _CONSTANT
    diagonal[:] = np.where(varies, diagonal * (1 + _RIDGE), 1.0)
    return np.where(varies, np.linalg.solve(gram, (values @ target)[..., None])[..., 0], 0.0)


def _weighted_sum(trees: list[Expression], x: Floats, y: Floats, persistence: float) -> Expression:
    """Largest term first. The weights are fitted again, because the constants have been rounded."""
    trees = list(dict.fromkeys(trees))
    values = np.array([evaluate(tree, x) for tree in trees])
    exact = _weights(centred_differences(values, persistence, axis=-1), centred_differences(y, persistence))
    weights = np.array([rounded(weight) for weight in exact])
    total: Expression = rounded(np.mean(y - weights @ values), beside=y.std())
    for gene in np.argsort(-np.abs(weights) * values.std(axis=1), kind="stable"):
        if weight := float(weights[gene]):
            total = Operation("+" if weight > 0 else "-", total, combine("*", abs(weight), trees[gene]))
    return total
