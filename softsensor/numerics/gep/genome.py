"""Chromosomes as arrays: genes of a head and a tail, each gene with its own constants."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from softsensor.numerics.types import Floats, Ints

ARITY = 2


@dataclass(frozen=True)
class Layout:
    """The shape of a chromosome. Symbols number the functions first, then the terminals."""

    terminals: int
    functions: tuple[Callable[[Floats, Floats], Floats], ...] = (np.add, np.subtract, np.multiply, np.divide)
    genes: int = 5
    head: int = 15
    constants: int = 10
    # New constants are uniform within plus or minus this.
    constant_range: float = 1.0
    # The chance that a new symbol in the head is a function.
    function_share: float = 0.5

    @property
    def length(self) -> int:
        """Head plus a tail of h(n-1)+1 terminals: enough arguments for a head full of functions."""
        return self.head + self.head * (ARITY - 1) + 1

    def random_symbols(self, positions: Ints, rng: np.random.Generator) -> Ints:
        """A symbol that is valid at each of the positions."""
        kind, which = rng.random((2, *positions.shape))
        is_function = (positions < self.head) & (kind < self.function_share)
        functions = len(self.functions)
        symbols: Floats = np.where(is_function, which * functions, functions + which * self.terminals)
        return symbols.astype(np.intp)

    def random_constants(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.uniform(-self.constant_range, self.constant_range, shape)


@dataclass(frozen=True)
class Population:
    """Symbols (individuals, genes, length) and constants (individuals, genes, constants)."""

    layout: Layout
    symbols: Ints
    constants: Floats

    @classmethod
    def random(cls, layout: Layout, size: int, rng: np.random.Generator) -> "Population":
        positions = np.broadcast_to(np.arange(layout.length), (size, layout.genes, layout.length))
        constants = layout.random_constants((size, layout.genes, layout.constants), rng)
        return cls(layout, layout.random_symbols(positions, rng), constants)

    def __len__(self) -> int:
        return len(self.symbols)

    def __getitem__(self, individuals: Ints | slice) -> "Population":
        """As in NumPy, a slice is a view and an array of indices makes a copy."""
        return Population(self.layout, self.symbols[individuals], self.constants[individuals])
