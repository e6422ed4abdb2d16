"""Gene expression programming over which inputs an LSSVM reads, at which delays, together with its C and σ.

A gene is a tree of unions whose leaves are columns, or blanks. A chromosome names the union of its genes, so the size
of the choice evolves with it, and a column outside a tree is kept in reserve. Each gene also has one constant, which
names one of the kernel's settings.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from softsensor.numerics.gep import operators
from softsensor.numerics.gep.evolution import evolve
from softsensor.numerics.gep.genome import Layout, Population
from softsensor.numerics.gep.karva import decode
from softsensor.numerics.search import Budget, converge
from softsensor.numerics.selection.forward_error import LATTICE, LOWER, SETTINGS, UPPER, ForwardError, from_lattice
from softsensor.numerics.selection.shortlist import Candidates, Shortlist
from softsensor.numerics.types import Bools, Floats, Ints

# Five genes with heads of four hold up to 25 columns.
_HEAD = 4
_UNION = 0
# The settings that the search starts from, as log₁₀: a mild curve on a slope, with some drift.
_FIRST_LOGS = np.array([1.0, 0.375, 0.0, -0.75, 1.3])
# The first generation strays from them by about this share of the way to their bounds.
_FIRST_SCATTER = 0.25
# An input's columns are in order of delay. A nudge moves a leaf by at most so many of them.
_LONGEST_NUDGE = 4


@dataclass(frozen=True)
class Evolved:
    columns: Ints  # the one that would be missed most comes first
    C: float
    sigma: float  # for the chosen columns together
    history: tuple[float, ...]  # the best forward error, with its costs, after each generation


@dataclass(frozen=True)
class Problem:
    """What a search of the columns works on. Terminals name the columns, and then half as many blanks."""

    candidates: Candidates
    error: ForwardError
    listed: Shortlist

    @property
    def columns(self) -> int:
        return len(self.candidates.inputs)

    @property
    def layout(self) -> Layout:
        terminals = self.columns + 1 + self.columns // 2
        return Layout(terminals, functions=(np.maximum,), genes=SETTINGS, head=_HEAD, constants=1, function_share=0.3)


# Takes the first generation and the errors of a population, and yields each generation's best and its error.
Breeder = Callable[
    [Problem, Population, Callable[[Population], Floats], np.random.Generator], Iterator[tuple[Population, float]]
]


def by_gep(
    problem: Problem, first: Population, errors_of: Callable[[Population], Floats], rng: np.random.Generator
) -> Iterator[tuple[Population, float]]:
    def nudge(population: Population, rate: float, rng: np.random.Generator) -> None:
        _nudge_delays(population, rate, rng, problem.candidates.inputs)

    schedule = [
        (operators.mutate, 0.3),
        (nudge, 0.1),
        (operators.mutate_constants, 0.4),
        (operators.transpose_insertion, 0.1),
        (operators.transpose_root, 0.1),
        (operators.recombine_two_point, 0.3),
        (operators.recombine_gene, 0.5),
    ]
    return evolve(first, errors_of, lambda _: schedule, rng)


def evolve_columns(problem: Problem, budget: Budget, rng: np.random.Generator, breed: Breeder = by_gep) -> Evolved:
    """The columns that together predict best, each having repaid its cost. A benchmark may `breed` in another way."""

    @cache
    def error_of(steps: tuple[float, ...], columns: tuple[int, ...]) -> float:
        chosen = np.zeros(problem.columns, dtype=bool)
        chosen[list(columns)] = True
        return problem.error.with_costs(from_lattice(np.array(steps)), chosen)

    def errors_of(population: Population) -> Floats:
        pairs = zip(_settings(population).tolist(), _chosen(population, problem.columns), strict=True)
        return np.array([error_of(tuple(steps), tuple(np.flatnonzero(chosen).tolist())) for steps, chosen in pairs])

    first = _first_generation(problem, budget.population, rng)
    found = converge(breed(problem, first, errors_of, rng), budget)
    chosen = _chosen(found.point, problem.columns)[0]
    logs = from_lattice(_settings(found.point)[0])
    columns = np.flatnonzero(chosen)
    errors_without = [problem.error(logs, chosen & (np.arange(len(chosen)) != column)) for column in columns]
    c, sigma_for_one = (10 ** logs[:2]).tolist()
    sigma = sigma_for_one * max(len(columns), 1) ** 0.5
    return Evolved(columns[np.argsort(errors_without, kind="stable")[::-1]], c, sigma, found.history)


def _settings(population: Population) -> Floats:
    """(individuals, settings), on the lattice."""
    return np.round((population.constants[:, :, 0] + 1) / 2 * LATTICE)


def _chosen(population: Population, columns: int) -> Bools:
    """(individuals, columns)."""
    _, expressed = decode(population.layout, population.symbols)
    named = np.zeros((len(population), 1 + population.layout.terminals), dtype=bool)
    named[np.nonzero(expressed)[0], population.symbols[expressed]] = True
    return named[:, 1 : 1 + columns]


def _first_generation(problem: Problem, size: int, rng: np.random.Generator) -> Population:
    """Each individual names the first few columns of the shortlist. Every other one names the sound ones."""
    layout = problem.layout
    population = Population.random(layout, size, rng)
    listed = problem.listed.columns()[: layout.genes * (_HEAD + 1)]
    counts = rng.integers(len(listed) + 1, size=size)
    counts[::2] = len(problem.listed.columns(problem.listed.sound))
    blank = 1 + problem.columns
    for symbols, count in zip(population.symbols, counts, strict=True):
        for number, gene in enumerate(symbols):
            # The blank leaves room for a mutation to add a column.
            leaves = [*(1 + listed[:count][number :: layout.genes]), blank][: _HEAD + 1]
            tree = [_UNION] * (len(leaves) - 1) + leaves
            gene[: len(tree)] = tree
    scatter = _FIRST_SCATTER * rng.standard_normal((size, SETTINGS))
    scatter[0] = 0
    population.constants[:, :, 0] = np.clip(2 * (_FIRST_LOGS - LOWER) / (UPPER - LOWER) - 1 + scatter, -1, 1)
    return population


def _nudge_delays(population: Population, rate: float, rng: np.random.Generator, inputs: Ints) -> None:
    """Moves a leaf to a nearby column of the same input. `rate` is the chance for each leaf."""
    columns = population.symbols - 1
    moved = (columns + rng.integers(-_LONGEST_NUDGE, _LONGEST_NUDGE + 1, columns.shape)).clip(0, len(inputs) - 1)
    is_column = (columns >= 0) & (columns < len(inputs))
    stays_with_input = inputs[moved] == inputs.take(columns, mode="clip")
    nudged = is_column & stays_with_input & (rng.random(columns.shape) < rate)
    population.symbols[nudged] = 1 + moved[nudged]
