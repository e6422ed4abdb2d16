"""Slices, each the error of every C at one σ, are taken where the error is low and interpolated elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from softsensor.numerics.search import Box
from softsensor.numerics.types import Floats, Progress
from softsensor.numerics.surface.curve import Curve

# Steps are in decades. Gains and rises are differences of log error, so 0.01 is 1%.
C_STEP = 0.2
SCAN_STEP = 0.4
FINEST_STEP = 0.02
WORTHWHILE_GAIN = 0.004
# Once narrowing the kernel has raised the error by this much, it no longer spans the gaps between rows.
WALL = 0.25
MOST_REFINEMENTS = 12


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
        self._log_c, self._valley = log_c, log_c[table.argmin(axis=1)]
        self._above_floor = (table - table.min(axis=1, keepdims=True)).ravel()

    def best_log_c(self, log_sigma: float) -> float:
        return float(np.interp(log_sigma, self.floor.places, self._valley))

    def __call__(self, points: Floats) -> Floats:
        (log_c, log_sigma), places = points.T, self.floor.places
        share, left = np.modf(np.interp(log_sigma, places, np.arange(len(places))))
        rows = np.minimum(np.add.outer((0, 1), left.astype(np.intp)), len(places) - 1)
        aligned = log_c - np.interp(log_sigma, places, self._valley) + self._valley[rows]
        cells = rows * len(self._log_c) + np.interp(aligned, self._log_c, np.arange(len(self._log_c)))
        at_left, at_right = np.interp(cells, np.arange(len(self._above_floor)), self._above_floor)
        rise = at_left + share * (at_right - at_left) + unmeasured(log_sigma, places)
        errors: Floats = np.exp(self.floor(log_sigma) + rise)
        return errors


def unmeasured(at: Floats, places: list[float]) -> Floats:
    """A rise in log error beyond the outermost places, which leads a search back to what was measured."""
    return WALL * np.maximum(np.maximum(places[0] - at, at - places[-1]), 0)


def c_lattice(box: Box) -> Floats:
    return np.linspace(box.lower[0], box.upper[0], 1 + round((box.upper[0] - box.lower[0]) / C_STEP))


def explore(measure: Measure, box: Box, start: tuple[float, float], progress: Progress) -> Surface:
    """Scans σ both ways from the start, then adds slices until the best has neighbours that promise nothing better."""
    log_c = c_lattice(box)
    slices: dict[float, Slice] = {}

    def take(at: float, guess: float, rough: bool) -> tuple[float, float]:
        progress(len(slices) / (len(slices) + 3), f"cross-validating σ = {10**at:.3g}")
        slices[at] = measure(at, guess, rough)
        return float(log_c[slices[at].log_errors.argmin()]), float(slices[at].log_errors.min())

    first_c, first_error = take(start[1], start[0], True)
    # Narrower kernels are tried across any plateau, as fine detail can hide behind a smooth trend.
    at, best_c, error, least = start[1], first_c, first_error, first_error
    while at - SCAN_STEP / 2 > box.lower[1] and error < least + WALL:
        at = max(at - SCAN_STEP, box.lower[1])
        best_c, error = take(at, 0.6 * best_c, True)
        least = min(least, error)
    # Wider kernels tend to polynomials, so they are tried only while they gain. They need a much larger C.
    at, best_c, error, gain = start[1], first_c, first_error, np.inf
    while at < box.upper[1] and error < least + WORTHWHILE_GAIN and gain > WORTHWHILE_GAIN:
        at = min(at + SCAN_STEP, box.upper[1])
        best_c, wider_error = take(at, best_c + min(max(best_c, 1), 3), True)
        gain, error, least = error - wider_error, wider_error, min(least, wider_error)

    for _ in range(MOST_REFINEMENTS):
        surface = Surface(log_c, slices)
        if (wanted := _next_sigma(surface.floor, slices)) is None:
            return surface
        take(wanted, surface.best_log_c(wanted), False)
    return Surface(log_c, slices)


def _next_sigma(floor: Curve, slices: dict[float, Slice]) -> float | None:
    best = floor.places[floor.best]
    if slices[best].rough:
        return best
    for index in sorted({max(floor.best - 1, 0), min(floor.best + 1, len(slices) - 1)}, key=floor.values.__getitem__):
        at, rise = floor.places[index], floor.values[index] - floor.values[floor.best]
        # Across a wide cell no parabola tells whether the error dips before it climbs.
        if abs(at - best) > 0.6 * SCAN_STEP and (slices[at].rough or rise > (WALL if floor.bracketed else 0.02)):
            return (at + best) / 2
        if slices[at].rough:
            return at
    return floor.promising(WORTHWHILE_GAIN, FINEST_STEP)
