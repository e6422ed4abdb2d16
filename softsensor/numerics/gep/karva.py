"""Karva notation: a gene lists its expression tree breadth first."""

import numpy as np

from softsensor.numerics.gep.genome import ARITY, Layout
from softsensor.numerics.types import Bools, Floats, Ints


def decode(layout: Layout, symbols: Ints) -> tuple[Ints, Bools]:
    """For each symbol (..., length): the position of its first argument, and whether it is part of the tree."""
    arguments = np.where(symbols < len(layout.functions), ARITY, 0)
    first_argument = 1 + np.cumsum(arguments, axis=-1) - arguments
    # The tree ends at the first position that no earlier function has claimed as an argument.
    expressed = np.logical_and.accumulate(first_argument > np.arange(symbols.shape[-1]), axis=-1)
    return first_argument, expressed


def express(layout: Layout, symbols: Ints, leaves: Floats, leaf_of: Ints) -> Floats:
    """The value of every gene, (individuals, genes, ...). Overflow and division by zero give inf or NaN.

    `leaves` (terminal values, ...) is a table of numbers, or of one row of data for each entry. `leaf_of` has the
    shape of `symbols`, and names the entry of each terminal; at functions it is ignored.
    """
    count = len(layout.functions)
    genes = symbols.reshape(-1, layout.length)
    heads = genes[:, : layout.head]
    first_argument, expressed = decode(layout, heads)
    gene, position = np.nonzero(expressed & (heads < count))

    # Arguments stand to the right of their function, so going leftwards one call does a function in all genes.
    step = ((layout.head - position) * count + heads[gene, position]).astype(np.int16)
    order = np.argsort(step, kind="stable")
    gene, position = gene[order], position[order]
    entry = leaf_of.reshape(genes.shape).copy()
    entry[gene, position] = len(leaves) + np.arange(len(gene))
    first = first_argument[gene, position]
    left, right = entry[gene, first], entry[gene, first + 1]

    values = np.empty((len(leaves) + len(gene), *leaves.shape[1:]))
    values[: len(leaves)] = leaves
    results = values[len(leaves) :]
    start = 0
    with np.errstate(all="ignore"):
        for number, size in enumerate(np.bincount(step).tolist()):
            if size:
                batch = slice(start, start + size)
                results[batch] = layout.functions[number % count](values[left[batch]], values[right[batch]])
                start += size
    return values[entry[:, 0].reshape(symbols.shape[:-1])]
