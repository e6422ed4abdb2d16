"""A simulated plant whose truth is known: two inputs that act, and one that does not."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.signal import lfilter

from softsensor.model import WINDOW_STEPS, Dataset, TrainingOptions, fit, train

STEP = 60.0
EVERY = 30  # steps between assays
NOISE = 0.3
GAINS = np.array([3.0, -0.2, 0.0])
CENTRES, SPREADS = np.array([40.0, 400.0, 7.0]), np.array([2.0, 20.0, 1.0])
DEAD_STEPS, LAG_STEPS = (8, 2), (3.0, 1.0)
TUNED_ON = 120


def wander(rng, steps, inputs, memory=0.9):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(steps, inputs)), axis=0)


def lagged(series, dead_steps, lag_steps):
    keep = np.exp(-1 / lag_steps)
    return lfilter([0] * dead_steps + [1 - keep], [1, -keep], series)


def sampled(tags, product, every=EVERY):
    """Each assay is reported before the next is drawn."""
    rows = np.arange(100, len(product), every)
    windows = tags[rows[:, None] - np.arange(WINDOW_STEPS + 1)]
    drawn_at = 1.7e9 + rows * STEP
    forced = np.zeros(len(rows), dtype=bool)
    return Dataset(drawn_at, drawn_at + every * STEP / 2, product[rows], windows, forced, np.zeros(0), STEP)


@cache
def plant(assays=200, seed=0):
    rng = np.random.default_rng(seed)
    moves = wander(rng, 100 + assays * EVERY, 3) * SPREADS
    product = 200 + NOISE * rng.normal(size=len(moves))
    product += sum(GAINS[tag] * lagged(moves[:, tag], DEAD_STEPS[tag], LAG_STEPS[tag]) for tag in range(2))
    return sampled(CENTRES + moves, product)


def options(inputs=3, **changes):
    names = tuple(f"x{number}" for number in range(inputs))
    return replace(TrainingOptions(names, (None,) * inputs, (None,) * inputs, (0,) * inputs), **changes)


@cache
def trained():
    return train(plant()[:TUNED_ON], options()).hyperparameters


def added(data, rows, amount):
    values = data.values.copy()
    values[rows] += amount
    return replace(data, values=values)


def blanked(data, cells):
    windows = data.windows.copy()
    windows[cells] = np.nan
    return replace(data, windows=windows)


def estimate(data, row, model=None):
    """What is said at the draw of a row, knowing those before it."""
    return fit(model or trained(), data[:row]).predict(data.windows[row], data.drawn_at[row])


def misses(data, rows, model=None):
    return np.array([estimate(data, row, model).value - data.values[row] for row in rows])


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))
