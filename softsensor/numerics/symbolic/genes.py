"""Genes over variables and `?`. Each `?` takes the next number from its gene's own constants."""

from collections.abc import Sequence

import numpy as np

from softsensor.numerics.gep.genome import Layout, Population
from softsensor.numerics.gep.karva import decode, express
from softsensor.numerics.symbolic.expression import FUNCTIONS, Expression, Variable, combine, rounded
from softsensor.numerics.types import Floats, Ints

_SIGNS = tuple(FUNCTIONS)
_FIRST_VARIABLE = len(FUNCTIONS)


def layout_for(variables: int, genes: int, head: int) -> Layout:
    """Symbols past the variables all mean `?`, so that it is about a fifth of the terminals however many there are."""
    terminals = variables + max(variables // 4, 1)
    return Layout(terminals, tuple(FUNCTIONS.values()), genes, head, head + 1, constant_range=3.0, function_share=0.65)


def gene_values(population: Population, variables: Floats) -> tuple[Floats, Ints]:
    """Each gene's value (individuals, genes, rows) on variables (variables, rows), and its count of symbols."""
    symbols = population.symbols
    _, expressed = decode(population.layout, symbols)
    is_constant = expressed & (symbols >= _FIRST_VARIABLE + len(variables))
    individual, gene, position = np.nonzero(is_constant)
    numbers = population.constants[individual, gene, is_constant.cumsum(axis=-1)[individual, gene, position] - 1]
    leaf_of = symbols - _FIRST_VARIABLE
    leaf_of[is_constant] = len(variables) + np.arange(len(numbers))
    leaves = np.concatenate([variables, np.broadcast_to(numbers[:, None], (len(numbers), variables.shape[1]))])
    return express(population.layout, symbols, leaves, leaf_of), expressed.sum(axis=-1)


def gene_trees(individual: Population, variables: int) -> list[Expression]:
    """The genes of a population's first individual, with their constants rounded for print."""
    trees = []
    for symbols, constants in zip(individual.symbols[0], individual.constants[0], strict=True):
        first_argument, expressed = decode(individual.layout, symbols)
        taken = np.cumsum(symbols >= _FIRST_VARIABLE + variables)
        nodes: dict[int, Expression] = {}
        for at in reversed(range(expressed.sum())):
            symbol, first = int(symbols[at]), first_argument[at]
            if symbol < _FIRST_VARIABLE:
                nodes[at] = combine(_SIGNS[symbol], nodes[first], nodes[first + 1])
            elif symbol < _FIRST_VARIABLE + variables:
                nodes[at] = Variable(symbol - _FIRST_VARIABLE)
            else:
                nodes[at] = rounded(constants[taken[at] - 1])
        trees.append(nodes[0])
    return trees


def plant_terms(population: Population, terms: Sequence[tuple[int, ...]]) -> None:
    """Starts a few individuals as the first one, two, three... of the terms: each a variable or a product of two."""
    terms = terms[: min(population.layout.genes, len(population))]
    population.symbols[: len(terms), :, 0] = _FIRST_VARIABLE + population.layout.terminals - 1
    for gene, term in enumerate(terms):
        symbols = [_SIGNS.index("*")] * (len(term) - 1) + [_FIRST_VARIABLE + column for column in term]
        population.symbols[gene : len(terms), gene, : len(symbols)] = symbols
