"""Gene expression programming: five genes of arithmetic on random constants name a point."""

from collections.abc import Iterator

import numpy as np

from softsensor.numerics.gep import operators
from softsensor.numerics.gep.evolution import evolve
from softsensor.numerics.gep.genome import Layout, Population
from softsensor.numerics.gep.karva import express
from softsensor.numerics.search import Objective
from softsensor.numerics.types import Floats

# Terminal k stands for the k-th of the gene's own ten constants.
LAYOUT = Layout(terminals=10, constants=10, genes=5, head=15, function_share=0.4)
FINE_WEIGHT = 1 / 16
SHARED_WEIGHT = 1 / 8
# Folding a little past the cube and clipping lets a search land exactly on a bound.
OVERSHOOT = 1.04
# Mutated genes in a chromosome: twice this at first, and falling towards it over about so many generations.
LATE_MUTATIONS = 2
ROAMING_GENERATIONS = 20


def generations(objective: Objective, first: Floats, rng: np.random.Generator) -> Iterator[tuple[Floats, float]]:
    """Searches up to four dimensions."""
    weights = gene_weights(first.shape[1])
    population = Population.random(LAYOUT, len(first), rng)
    _encode(population, first[0])
    point, least = first[0], np.inf
    for best, error in evolve(population, lambda these: objective(to_points(these, weights)), schedule, rng):
        if error < least:
            point, least = to_points(best, weights)[0], error
        yield point, least


def schedule(generation: int) -> list[tuple[operators.Operator, float]]:
    """Mutation falls from four genes a chromosome towards two, as the search turns from roaming to refining."""
    mutation = LATE_MUTATIONS * (1 + np.exp(-generation / ROAMING_GENERATIONS)) / LAYOUT.genes
    return [
        (operators.mutate, mutation),
        (operators.mutate_constants, 1.0),
        (operators.transpose_insertion, 0.1),
        (operators.transpose_root, 0.1),
        (operators.transpose_gene, 0.1),
        (operators.recombine_one_point, 0.3),
        (operators.recombine_two_point, 0.3),
        (operators.recombine_gene, 0.3),
    ]


def gene_weights(dimensions: int) -> Floats:
    """(genes, dimensions). Each coordinate has a coarse gene, then a fine one; the last gene moves all together."""
    if dimensions >= LAYOUT.genes:
        raise ValueError(f"{LAYOUT.genes} genes cannot name a point in {dimensions} dimensions")
    weights = np.zeros((LAYOUT.genes, dimensions))
    for gene in range(LAYOUT.genes - 1):
        weights[gene, gene % dimensions] = FINE_WEIGHT ** (gene // dimensions)
    weights[-1] = SHARED_WEIGHT
    return weights


def to_points(population: Population, weights: Floats) -> Floats:
    """Weighted sums of the genes' values, reflected into the unit cube. A gene that divides by zero counts as 0."""
    own_constants = np.arange(0, population.constants.size, LAYOUT.constants).reshape(-1, LAYOUT.genes, 1)
    leaf_of = population.symbols + (own_constants - len(LAYOUT.functions))
    genes = express(LAYOUT, population.symbols, population.constants.ravel(), leaf_of)
    sums = np.where(np.isfinite(genes), genes, 0) @ weights
    # A triangle wave that equals the sum from -1 to 1.
    folded = np.abs((sums - 1) % 4 - 2) - 1
    points: Floats = (0.5 + 0.5 * OVERSHOOT * folded).clip(0, 1)
    return points


def _encode(population: Population, point: Floats) -> None:
    """Makes the first individual name the point: each gene is a lone constant, and only the coarse ones are not 0."""
    population.symbols[0, :, 0] = len(LAYOUT.functions)
    population.constants[0, :, 0] = 0
    population.constants[0, : len(point), 0] = (2 * point - 1) / OVERSHOOT
