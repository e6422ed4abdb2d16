"""The genetic operators. Each changes a population in place, and keeps its genes valid by construction.

`rate` is the chance for a gene (mutations), a chromosome (transpositions) or a pair (recombinations).
"""

from collections.abc import Callable

import numpy as np

from softsensor.numerics.gep.genome import Population
from softsensor.numerics.types import Bools, Ints

Operator = Callable[[Population, float, np.random.Generator], None]
LONGEST_TRANSPOSON = 3


def mutate(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Redraws one symbol of a gene."""
    layout = population.layout
    genes, position = _draw(len(population) * layout.genes, rate, rng, layout.length)
    population.symbols[*np.divmod(genes, layout.genes), position] = layout.random_symbols(position, rng)


def mutate_constants(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Moves one constant of a gene part of the way to a new one: mostly a little, at times nearly all the way."""
    layout = population.layout
    genes, position = _draw(len(population) * layout.genes, rate, rng, layout.constants)
    where = (*np.divmod(genes, layout.genes), position)
    towards = layout.random_constants(genes.shape, rng) - population.constants[where]
    population.constants[where] += towards * rng.random(len(genes)) ** 3


def transpose_insertion(population: Population, rate: float, rng: np.random.Generator) -> None:
    """IS: copies a short run of symbols from anywhere in the chromosome into a head, behind its root."""
    layout = population.layout
    limits = layout.genes, layout.length - LONGEST_TRANSPOSON + 1, LONGEST_TRANSPOSON, layout.genes, layout.head - 1
    who, source, start, extra, target, at = _draw(len(population), rate, rng, *limits)
    _insert(population, who, (source, start), (target, at + 1), extra + 1)


def transpose_root(population: Population, rate: float, rng: np.random.Generator) -> None:
    """RIS: copies a short run that starts at the first function past a random point of a head to its root."""
    layout = population.layout
    who, gene, point, extra = _draw(len(population), rate, rng, layout.genes, layout.head, LONGEST_TRANSPOSON)
    is_function = population.symbols[who, gene] < len(layout.functions)
    ahead = is_function & (np.arange(layout.length) >= point[:, None])
    size = np.where(ahead.any(axis=1), extra + 1, 0)
    _insert(population, who, (gene, ahead.argmax(axis=1)), (gene, np.zeros_like(gene)), size)


def transpose_gene(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Moves a gene, with its constants, to the front of its chromosome."""
    genes = population.layout.genes
    who, gene = _draw(len(population), rate, rng, genes)
    order = np.argsort(np.arange(genes) != gene[:, None], axis=1, kind="stable")
    population.symbols[who] = population.symbols[who[:, None], order]
    population.constants[who] = population.constants[who[:, None], order]


def recombine_one_point(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Two chromosomes swap everything past a point."""
    size = population.symbols[0].size
    pairs, point = _draw(len(population) // 2, rate, rng, size)
    _swap(population, pairs, np.arange(size) >= point[:, None])


def recombine_two_point(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Two chromosomes swap everything between two points."""
    size = population.symbols[0].size
    pairs, one, other = _draw(len(population) // 2, rate, rng, size, size)
    positions = np.arange(size)
    _swap(population, pairs, (positions >= one[:, None]) != (positions >= other[:, None]))


def recombine_gene(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Two chromosomes swap one whole gene."""
    layout = population.layout
    pairs, gene = _draw(len(population) // 2, rate, rng, layout.genes)
    _swap(population, pairs, np.arange(layout.genes * layout.length) // layout.length == gene[:, None])


def blend_constants(population: Population, rate: float, rng: np.random.Generator) -> None:
    """Arithmetic crossover: constants a and b of two chromosomes become wa + (1-w)b and wb + (1-w)a."""
    (pairs,) = _draw(len(population) // 2, rate, rng)
    constants = population.constants
    shift = rng.random((len(pairs), 1, 1)) * (constants[2 * pairs + 1] - constants[2 * pairs])
    constants[2 * pairs] += shift
    constants[2 * pairs + 1] -= shift


def _draw(count: int, rate: float, rng: np.random.Generator, *limits: int) -> tuple[Ints, ...]:
    """Which of `count` candidates take part, then for each of them a whole number below each limit."""
    (chosen,) = (rng.random(count) < rate).nonzero()
    return chosen, *(rng.random((len(chosen), len(limits))) * limits).astype(np.intp).T


def _insert(
    population: Population, who: Ints, source: tuple[Ints, Ints], target: tuple[Ints, Ints], size: Ints
) -> None:
    """Copies `size` symbols from one (gene, position) into the head at another; what overflows the head is lost."""
    layout = population.layout
    head = np.arange(layout.head)
    offset = head - target[1][:, None]
    copied = (offset >= 0) & (offset < size[:, None])
    from_source = (source[0] * layout.length + source[1])[:, None] + offset
    from_target = (target[0] * layout.length)[:, None] + np.where(offset >= 0, head - size[:, None], head)
    chromosomes = population.symbols.reshape(len(population), -1)
    heads = chromosomes[who[:, None], np.where(copied, from_source, from_target)]
    population.symbols[who, target[0], : layout.head] = heads


def _swap(population: Population, pairs: Ints, swapped: Bools) -> None:
    """Swaps the marked symbols (pairs, genes × length) of neighbours. Constants go with their gene's root."""
    layout = population.layout
    mates = 2 * pairs[:, None] + (0, 1)
    marked = swapped.reshape(len(pairs), 1, layout.genes, layout.length)
    symbols, constants = population.symbols[mates], population.constants[mates]
    population.symbols[mates] = np.where(marked, symbols[:, ::-1], symbols)
    population.constants[mates] = np.where(marked[..., :1], constants[:, ::-1], constants)
