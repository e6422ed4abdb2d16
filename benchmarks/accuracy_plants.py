"""The plants of the accuracy benchmarks: simulated ones, or folders with `tags.csv` and `assays.csv`."""

from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from scipy.signal import lfilter

from softsensor.core.records import LabResult
from softsensor.core.settings import InputSettings, SensorSettings
from softsensor.core.signals.candidates import InputChoice
from softsensor.core.signals.readings import Readings
from softsensor.studies.defaults import derive
from softsensor.studies.loading import Sources, load_plant
from softsensor.studies.plant import Plant

START, PERIOD, RUN_IN = 1.7e9, 60.0, 60
ROWS_PER_ASSAY = 15
NEAR_COPIES, CONSTANTS, GROUPS = 20, 10, 12


def from_folder(folder: Path) -> Plant:
    return load_plant(Sources([folder / "tags.csv"], [folder / "assays.csv"]), lambda _: None)[0]


def simple_plants(seed: int, assays: int = 150) -> dict[str, Plant]:
    """Simulated plants that suit a linear model."""
    rng = np.random.default_rng(seed)
    rows = RUN_IN + assays * ROWS_PER_ASSAY
    quick = wandering(rng, rows, 5)
    rising = np.linspace(0, 8, rows) + wandering(rng, rows, 200)
    skewed = np.exp(0.9 * wandering(rng, rows, 30))
    heavy = rng.standard_t(3, (3, rows))
    several = [wandering(rng, rows, 10) for _ in range(6)]
    sum_of_several = sum(delayed(tag, 2 * place, 3) for place, tag in enumerate(several))
    return {
        "one input with a lag": simulated(rng, [quick], delayed(quick, 3, 4), noise=0.1),
        "one rising input, slightly curved": simulated(rng, [rising], rising + 0.02 * rising**2, noise=0.2),
        "one skewed input": simulated(rng, [skewed], delayed(skewed, 1, 2), noise=0.15),
        "exactly linear, heavy tails": simulated(rng, heavy, [1, -1, 0.3] @ heavy, noise=0.01),
        "six inputs, noisy lab": simulated(rng, several, sum_of_several, noise=1.5),
    }


def curved_plants(seed: int, assays: int = 250) -> dict[str, Plant]:
    """Simulated plants whose inputs act through a curve, after distant dead times."""
    rng = np.random.default_rng(seed)
    tags = [wandering(rng, RUN_IN + assays * ROWS_PER_ASSAY, 5) for _ in range(6)]
    a, b, c = (delayed(tag, rng.integers(8, 34), 1) for tag in tags[:3])
    return {
        "square": simulated(rng, tags, np.tanh(2 * a) + b**2 + 0.7 * c, noise=0.2),
        "product": simulated(rng, tags, a * b + 0.7 * c, noise=0.2),
        "wave": simulated(rng, tags, np.sin(2 * a) + abs(b) + 0.5 * c, noise=0.2),
    }


def with_useless_tags(plant: Plant, count: int = 500, seed: int = 0) -> Plant:
    """Adds simulated tags, and shuffles all.

    There are noisy copies of the plant's own tags, and constants. Of the others, a quarter are random walks, and half
    move together in groups.
    """
    rng = np.random.default_rng(seed)
    own = plant.readings.values.T
    rows = own.shape[1]

    def any_speed() -> np.ndarray:
        return wandering(rng, rows, 10 ** rng.uniform(0.5, 3))

    groups = [any_speed() for _ in range(GROUPS)]
    originals = own[rng.integers(len(own), size=NEAR_COPIES)]
    added = [tag + rng.uniform(0.1, 1) * np.nanstd(tag) * any_speed() for tag in originals]
    added += [np.full(rows, 1.0 + number) for number in range(CONSTANTS)]
    for number in range(count - len(added)):
        if number % 4 == 0:
            moves = 0.05 * rng.standard_normal(rows).cumsum()
        elif number % 4 == 1:
            moves = any_speed()
        else:
            moves = any_speed() + 1.5 * rng.choice(groups)
        added.append(10 ** rng.uniform(-1, 2) * (moves + rng.uniform(5, 50)))
    names = np.array([*plant.settings.inputs, *(f"useless {number}" for number in range(count))])
    order = rng.permutation(len(names))
    settings = plant.settings.model_copy(update={"inputs": dict.fromkeys(names[order].tolist(), InputSettings())})
    values = np.column_stack([*own, *added])[:, order]
    readings = Readings(plant.readings.times, values, np.isnan(values).astype(np.uint8))
    return replace(plant, settings=settings, readings=readings, choice=InputChoice())


def wandering(rng: np.random.Generator, rows: int, steps: float) -> np.ndarray:
    keep = np.exp(-1 / steps)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.standard_normal(rows), zi=rng.standard_normal(1))[0]


def delayed(tag: np.ndarray, dead_steps: int, lag_steps: float) -> np.ndarray:
    keep = np.exp(-1 / lag_steps)
    return lfilter([0] * dead_steps + [1 - keep], [1, -keep], tag)


def simulated(rng: np.random.Generator, tags, product: np.ndarray, noise: float) -> Plant:
    times = START + PERIOD * np.arange(len(product))
    results = [
        LabResult(times[row], 50 + product[row] + noise * rng.standard_normal(), times[row] + 10 * PERIOD)
        for row in range(RUN_IN, len(product), ROWS_PER_ASSAY)
    ]
    inputs = {f"x{number}": {} for number in range(len(tags))}
    settings = SensorSettings.model_validate(derive([times], results) | {"inputs": inputs})
    values = 100 + np.column_stack(tags)
    return Plant(
        "product", settings, Readings(times, values, np.zeros(values.shape, np.uint8)), results, ZoneInfo("UTC")
    )
