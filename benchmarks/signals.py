"""What an analyser gains and what grades cost, on the simulated evaporator, against its true product.

Each seed's plant is backtested three times: as it is, with an analyser, and with three grades.
"""

import sys
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.verdicts import exit_code
from softsensor.core.output.scores import rmse
from softsensor.core.records import Status
from softsensor.core.settings import SensorSettings
from softsensor.simulator.analyser import AnalyserSettings
from softsensor.simulator.evaporator import DEFAULT_START, Evaporator
from softsensor.simulator.signals import Signals
from softsensor.simulator.sources import LivePlant
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.plant import Plant, input_readings

SEEDS = (1, 2, 3)
DAY = 86400.0
# The scored days begin at DEFAULT_START, from when the analyser's bias drifts from 5 to 8 g/L.
LEARNING_DAYS, SCORED_DAYS = 15, 30
# Both are longer than the defaults, to save time.
PERIOD, RETUNE_EVERY = 180.0, 5 * DAY
MOST_WITH_ANALYSER, MOST_BIAS, MOST_WITH_GRADES = 0.75, 0.5, 1.15


class Run(NamedTuple):
    errors: np.ndarray  # at each scored sample; NaN where the plant is stopped or settling, or in a transition
    ok_for_control: np.ndarray


def run(seed, signals):
    evaporator = Evaporator(seed, DEFAULT_START - LEARNING_DAYS * DAY, signals=signals)
    table = LivePlant(evaporator).settings | {"sample_period": PERIOD, "retune_every": RETUNE_EVERY}
    settings = SensorSettings.model_validate(table)
    history = evaporator.record(LEARNING_DAYS + SCORED_DAYS, PERIOD)
    results = sorted(history.assays, key=lambda result: result.drawn_at)
    plant = Plant("evaporator", settings, input_readings(history.tags, settings), results, ZoneInfo("UTC"))
    shown = []
    backtest(plant, on_publish=lambda published: shown.extend(published.predictions))
    values = np.array([one.value if one.status in (Status.GOOD, Status.UNCERTAIN) else np.nan for one in shown])
    is_scored = history.times >= DEFAULT_START
    return Run((values - history.truth)[is_scored], np.array([one.ok_for_control for one in shown])[is_scored])


def compare(name, seed, changed, plain):
    """Prints both runs over the samples that both have. Returns the ratio of their errors, and the first's bias."""
    rows = np.isfinite(changed.errors + plain.errors)
    error, plain_error, bias = rmse(changed.errors[rows]), rmse(plain.errors[rows]), changed.errors[rows].mean()
    print(
        f"seed {seed}, {name}: RMSE {error:.2f} against {plain_error:.2f} g/L, ratio {error / plain_error:.2f}, "
        f"bias {bias:+.2f}, over {rows.mean():.0%} of the samples; OK for control at "
        f"{changed.ok_for_control[rows].mean():.1%} of those against {plain.ok_for_control[rows].mean():.1%}",
        flush=True,
    )
    return error / plain_error, bias


def main():
    with_analyser, with_grades = [], []
    for seed in SEEDS:
        plain = run(seed, Signals())
        with_analyser.append(compare("analyser", seed, run(seed, Signals(analyser=AnalyserSettings())), plain))
        with_grades.append(compare("grades", seed, run(seed, Signals(grades=True)), plain))
    analyser, bias = np.abs(with_analyser).max(axis=0)
    grades, _ = np.max(with_grades, axis=0)
    return exit_code(
        [
            (f"analyser: error ratio {analyser:.2f} at worst [{MOST_WITH_ANALYSER}]", analyser <= MOST_WITH_ANALYSER),
            (f"analyser: bias {bias:.2f} g/L at worst [{MOST_BIAS}]", bias < MOST_BIAS),
            (f"grades: error ratio {grades:.2f} at worst [{MOST_WITH_GRADES}]", grades <= MOST_WITH_GRADES),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
