"""Slices, each the error of every C at one σ, are taken where the error is low and interpolated elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from softsensor.numerics.search import Box
from softsensor.numerics.surface.curve import Curve
from softsensor.numerics.types import Floats, Progress

# Steps are in decades. Gains and rises are differences of log error, so 0.01 is 1%.
C_STEP = 0.2
SCAN_STEP = 0.4
FIRST_WALK_STEP = 0.1
WALK_GROWTH = 1.5
FINEST_STEP = 0.02
WORTHWHILE_GAIN = 0.004
# Once narrowing the kernel has raised the error by this much, it no longer spans the gaps between rows.
WALL = 0.25
CLOSE = 0.02
MOST_REFINEMENTS = 40
# Between slices whose best C lie far apart, the valley may have jumped rather than run straight.
JUMP_CHARGE = 0.006
# The steepest ripples, for each decade of σ, in the error of data without noise.
RIPPLE_SLOPE = 2.0
# A cell of the scan is wide until it has been halved.
WIDE = 0.6 * SCAN_STEP
# And it is narrow once it has been halved twice. Until then, a rough slice is dearer to take again than the middle is.
NARROW = WIDE / 2
# Guesses at the best log₁₀ C of the scan's next slice. It shrinks to this share as σ narrows, and doubles as σ
# widens, by a rise within these bounds.
NARROWER_C_SHARE = 0.6
WIDER_C_RISE = (1.0, 3.0)
# The number of slices is not known beforehand, so progress is shown as if this many were still to come.
SLICES_AHEAD = 3


@dataclass(frozen=True)
class Slice:
    """Log errors along the C lattice. A rough slice was cut short to save time, and overstates them."""

    log_errors: Floats
    rough: bool = False


# Takes log₁₀ σ, a guess at the best log₁₀ C, and whether a rough slice will do.
Measure = Callable[[float, float, bool], Slice]


class Surface:
    """An `Objective` that interpolates slices, keyed by log₁₀ σ, along the valley of their best C."""

    def __init__(self, log_c: Floats, slices: dict[float, Slice]) -> None:
        self.floor = Curve({at: float(one.log_errors.min()) for at, one in slices.items()})
        table = np.array([slices[at].log_errors for at in self.floor.places])
        self._log_c = log_c
        self._valley = log_c[table.argmin(axis=1)]
        self._jump = JUMP_CHARGE * np.diff(self._valley, append=0) ** 2
        self._above_floor = (table - table.min(axis=1, keepdims=True)).ravel()

    def best_log_c(self, log_sigma: float) -> float:
        return float(np.interp(log_sigma, self.floor.places, self._valley))

    @property
    def best(self) -> tuple[float, float]:
        """The best (log₁₀ C, log₁₀ σ) of the slices."""
        return float(self._valley[self.floor.best]), self.floor.places[self.floor.best]

    def __call__(self, points: Floats) -> Floats:
        """Each point takes the two slices beside it, both shifted along C so that their valleys line up."""
        log_c, log_sigma = points.T
        places = self.floor.places
        share, left = np.modf(np.interp(log_sigma, places, np.arange(len(places))))
        rows = np.minimum(np.add.outer((0, 1), left.astype(np.intp)), len(places) - 1)
        aligned = log_c - np.interp(log_sigma, places, self._valley) + self._valley[rows]
        cells = rows * len(self._log_c) + np.interp(aligned, self._log_c, np.arange(len(self._log_c)))
        at_left, at_right = np.interp(cells, np.arange(len(self._above_floor)), self._above_floor)
        rise = at_left + share * (at_right - at_left + (1 - share) * self._jump[rows[0]])
        errors: Floats = np.exp(self.floor(log_sigma) + rise + unmeasured(log_sigma, places))
        return errors


def unmeasured(at: Floats, places: list[float]) -> Floats:
    """A rise in log error beyond the outermost places, which leads a search back to what was measured."""
    return WALL * np.maximum(np.maximum(places[0] - at, at - places[-1]), 0)


def c_lattice(box: Box) -> Floats:
    return np.linspace(box.lower[0], box.upper[0], 1 + round((box.upper[0] - box.lower[0]) / C_STEP))


class _Slices(dict[float, Slice]):
    """The slices so far, keyed by log₁₀ σ."""

    def __init__(self, measure: Measure, box: Box, progress: Progress) -> None:
        self._measure = measure
        self._log_c = c_lattice(box)
        self._progress = progress

    def take(self, at: float, guess: float, rough: bool) -> tuple[float, float]:
        """Adds a slice, and returns its best log₁₀ C and log error."""
        self._progress(len(self) / (len(self) + SLICES_AHEAD), f"cross-validating σ = {10**at:.3g}")
        self[at] = self._measure(at, guess, rough)
        return float(self._log_c[self[at].log_errors.argmin()]), float(self[at].log_errors.min())

    def surface(self) -> Surface:
        return Surface(self._log_c, self)


def walk(measure: Measure, box: Box, start: tuple[float, float], progress: Progress) -> Surface:
    """From a start that is right for fewer rows, narrows σ in growing steps while that gains."""
    slices = _Slices(measure, box, progress)
    at, step, gain = start[1], FIRST_WALK_STEP, np.inf
    best_c, error = slices.take(at, start[0], False)
    while at > box.lower[1] and gain > WORTHWHILE_GAIN:
        at = max(at - step, box.lower[1])
        best_c, narrower_error = slices.take(at, best_c, False)
        gain, error = error - narrower_error, narrower_error
        step *= WALK_GROWTH
    surface = slices.surface()
    if (wanted := surface.floor.promising(WORTHWHILE_GAIN, FIRST_WALK_STEP / 2)) is not None:
        slices.take(wanted, surface.best_log_c(wanted), False)
    return slices.surface()


def explore(
    measure: Measure,
    box: Box,
    start: tuple[float, float],
    progress: Progress,
    thorough: bool = False,
    noiseless: float = 0.0,
) -> Surface:
    """Scans σ both ways from the start, then adds slices until the best has neighbours that promise nothing better.

    If `thorough`, a wide cell beside the best is split rather than judged by a parabola. An error below
    `noiseless` hinges on a few rows at the edge of the data and ripples with σ, so any cell that could hide a better
    one is split.
    """
    slices = _Slices(measure, box, progress)
    first_c, first_error = slices.take(start[1], start[0], True)
    # Narrower kernels are tried across any plateau, as fine detail can hide behind a smooth trend.
    at, best_c, error = start[1], first_c, first_error
    least = first_error
    while at - SCAN_STEP / 2 > box.lower[1] and error < least + WALL:
        at = max(at - SCAN_STEP, box.lower[1])
        best_c, error = slices.take(at, NARROWER_C_SHARE * best_c, True)
        least = min(least, error)
    # Wider kernels tend to polynomials, so they are tried only while they gain. They need a much larger C.
    at, best_c, error = start[1], first_c, first_error
    gain = np.inf
    while at < box.upper[1] and error < least + WORTHWHILE_GAIN and gain > WORTHWHILE_GAIN:
        at = min(at + SCAN_STEP, box.upper[1])
        best_c, wider_error = slices.take(at, best_c + float(np.clip(best_c, *WIDER_C_RISE)), True)
        gain = error - wider_error
        error = wider_error
        least = min(least, error)

    for _ in range(MOST_REFINEMENTS):
        surface = slices.surface()
        rippled = np.exp(min(surface.floor.values)) < noiseless
        wanted = _next_sigma(surface.floor, slices, thorough, RIPPLE_SLOPE if rippled else 0.0)
        if wanted is None:
            return surface
        slices.take(wanted, surface.best_log_c(wanted), False)
    return slices.surface()


def _next_sigma(floor: Curve, slices: dict[float, Slice], thorough: bool, ripple: float) -> float | None:
    """Where to take the next slice, or None if no place promises a gain."""
    best, least = floor.places[floor.best], floor.values[floor.best]
    if slices[best].rough:
        return best
    cells = pairwise(zip(floor.values, floor.places, strict=True))
    for (low, low_at), (high, high_at) in sorted(map(sorted, cells)):
        width = abs(high_at - low_at)
        wide = width > WIDE
        deepest_ripple = (low + min(high, low + ripple * width)) / 2 - ripple * width
        if width > FINEST_STEP and deepest_ripple < least:
            return (low_at + high_at) / 2
        if low_at == best and slices[high_at].rough:
            return (low_at + high_at) / 2 if width > NARROW else high_at
        # A wide cell can hide a dip at the foot of a wall, or beside an edge, where no parabola shows it.
        steep = CLOSE if low_at == best and (thorough or not floor.bracketed) else WALL
        if wide and low < least + CLOSE and high - low > steep:
            return (low_at + high_at) / 2
    return floor.promising(WORTHWHILE_GAIN, FINEST_STEP / 2)
