"""Genetic simulated annealing over an LSSVM's C and σ, and one on/off bit for each column."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from softsensor.numerics.search import Budget, converge
from softsensor.numerics.selection.forward_error import LATTICE, SETTINGS, ForwardError, from_lattice
from softsensor.numerics.selection.shortlist import Candidates
from softsensor.numerics.tuners.annealing import generations
from softsensor.numerics.types import Bools, Floats, Ints, Progress, no_progress

BUDGET = Budget(population=16, generations=60, patience=8, tolerance=2e-3)


@dataclass(frozen=True)
class Choice:
    columns: Ints
    C: float
    sigma: float
    losses: dict[int, float]  # for each chosen input, the share by which the error grows without it


def choose(
    few: Candidates, y: Floats, trusted: int, rng: np.random.Generator, drifts: bool, progress: Progress = no_progress
) -> Choice:
    """The columns that together predict best, each having repaid its cost.

    They come likeliest first, and half the population starts with the first `trusted`.
    """
    forward_error = ForwardError(few, y, drifts)
    bits = len(few.inputs)

    @cache
    def error_of(*genes: int) -> float:
        return forward_error.with_costs(*_decode(np.array(genes)))

    def objective(points: Floats) -> Floats:
        return np.array([error_of(*genes) for genes in _on_lattice(points).tolist()])

    first = rng.random((BUDGET.population, SETTINGS + bits))
    counts = rng.integers(bits + 1, size=len(first))
    counts[::2] = trusted
    first[:, SETTINGS:] = np.arange(bits) < counts[:, None]
    found = converge(generations(objective, first, rng, bits=bits), BUDGET, progress)
    logs, chosen = _decode(_on_lattice(found.point))
    error = forward_error(logs, chosen)
    losses = {int(i): forward_error(logs, chosen & (few.inputs != i)) / error - 1 for i in set(few.inputs[chosen])}
    c, sigma_for_one = 10 ** logs[:2]
    return Choice(np.flatnonzero(chosen), float(c), float(sigma_for_one * np.sqrt(chosen.sum())), losses)


def _on_lattice(points: Floats) -> Ints:
    return np.round(points * LATTICE).astype(np.intp)


def _decode(genes: Ints) -> tuple[Floats, Bools]:
    return from_lattice(genes[:SETTINGS].astype(float)), genes[SETTINGS:] > 0
