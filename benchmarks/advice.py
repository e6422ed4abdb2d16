"""The look-ahead, the chance of off spec, explain and what-if, against the truth: python -m benchmarks.advice

All is on the simulated evaporator. Each `--plant FOLDER`, with tags.csv, assays.csv and truth.csv (time, value), adds
a plant on which the chance of off spec is checked.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.sensed_plant import MINUTE, SensedPlant
from benchmarks.verdicts import exit_code
from softsensor.adapters.store.samples.series import Predictions
from softsensor.core import events
from softsensor.core.advice.explain import Moment, explain
from softsensor.core.advice.moves import Move
from softsensor.core.advice.present import Present
from softsensor.core.advice.targets import reach, stay_on_spec
from softsensor.core.advice.whatif import what_if
from softsensor.core.engine import EngineState
from softsensor.core.output.scores import rmse
from softsensor.core.records import Status
from softsensor.core.settings import SensorSettings, Spec
from softsensor.errors import DeclinedError
from softsensor.simulator.evaporator import Evaporator
from softsensor.simulator.response import step_response
from softsensor.simulator.sources import LivePlant
from softsensor.studies.backtest.driver import OfflineDriver
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.loading import Sources, load_plant
from softsensor.studies.plant import Plant, input_readings

ADVICE = {"spec": [230, 250], "look_ahead": "15min"}
LOOK_AHEAD = 15 * MINUTE
DAYS = 30
# The first part of a history is left out, as its models rest on a few assays.
LEFT_OUT = 0.3
BINS = (0.05, 0.2, 0.5, 0.8, 0.95)
MAIN_INPUTS = ("F2", "F1", "Lin")
STEP_PERCENT = 5
HISTORY_DAYS = 66  # about 400 assays, which is as many as a model keeps
SETTLING_MINUTES = 180


def published_by(plant):
    predictions = []
    backtest(plant, on_publish=lambda published: predictions.extend(published.predictions))
    return Predictions.of_each(
        [one for one in predictions[int(LEFT_OUT * len(predictions)) :] if one.status is Status.GOOD]
    )


def simulated(seed):
    evaporator = Evaporator(seed)
    history = evaporator.record(DAYS)
    table = LivePlant(evaporator).settings | ADVICE | {"sample_period": "1min", "retune_every": "5d"}
    settings = SensorSettings.model_validate(table)
    results = sorted(history.assays, key=lambda result: result.drawn_at)
    return Plant("evaporator", settings, input_readings(history.tags, settings), results, ZoneInfo("UTC")), history


def calibration(name, chance, is_off):
    """The gap is the mean distance between the stated chance and how often it came true, over the bins."""
    bins = np.digitize(chance, BINS)
    groups = [bins == number for number in np.unique(bins)]
    pairs = "  ".join(f"{chance[rows].mean():.0%}→{is_off[rows].mean():.0%}" for rows in groups)
    gap = sum(abs((chance - is_off)[rows].sum()) for rows in groups) / len(chance)
    print(f"{name}: off spec {is_off.mean():.0%} of {len(chance):,} samples; stated→observed  {pairs}", flush=True)
    return f"off spec, {name}: stated and observed chance differ by {gap:.3f} (0.05)", gap <= 0.05


def look_ahead_and_off_spec(seeds):
    chances, outcomes = [], []
    for seed in seeds:
        plant, history = simulated(seed)
        shown = published_by(plant)
        now, later = (np.interp(shown.times + wait, history.times, history.truth) for wait in (0, LOOK_AHEAD))
        error = rmse(shown.value - now)
        ahead, present = (rmse(values - later) / error for values in (shown.ahead, shown.value))
        yield (
            f"look-ahead, seed {seed}: {ahead:.3f} of the error (1.08); the present value has {present:.2f}",
            ahead <= 1.08,
        )
        chances.append(shown.off_spec)
        outcomes.append((now < ADVICE["spec"][0]) | (now > ADVICE["spec"][1]))
    yield calibration("simulated evaporator", np.concatenate(chances), np.concatenate(outcomes))


def off_spec_on(folder):
    truth = pd.read_csv(folder / "truth.csv", parse_dates=["time"])
    low, high = truth["value"].quantile([0.15, 0.85])
    plant, _ = load_plant(Sources([folder / "tags.csv"], [folder / "assays.csv"]), lambda note: None)
    # Fewer retunes save most of the time.
    changes = {"spec": Spec(low=low, high=high), "retune_every": 4 * plant.settings.retune_every}
    shown = published_by(replace(plant, settings=plant.settings.model_copy(update=changes)))
    actual = np.interp(shown.times, [at.timestamp() for at in truth["time"]], truth["value"])
    return calibration(folder.name, shown.off_spec, (actual < low) | (actual > high))


def steady_plant(seed):
    sensed = SensedPlant(seed, history_days=HISTORY_DAYS, settings=ADVICE)
    while sensed.step(60)[-1].status is not Status.GOOD:
        pass
    sensed.plant.keep_steady()
    sensed.step(SETTLING_MINUTES)
    return sensed


def answered_step(present, tag):
    """Upwards, unless that leaves the known range."""
    try:
        return what_if(present, {tag: Move(STEP_PERCENT, is_percent=True)})
    except DeclinedError:
        return what_if(present, {tag: Move(-STEP_PERCENT, is_percent=True)})


def moment(sensed, shown):
    engine = sensed.engine
    return Moment(shown.at, shown.value, engine.standpoint().window, engine.fitted.model)


def moves(sensed, seed):
    for tag in MAIN_INPUTS:
        response = answered_step(Present(sensed.engine.standpoint()), tag)
        [step] = response.steps
        true = step_response(sensed.plant, tag, step.after - step.before)
        on_the_way = true[np.round(response.waits / MINUTE).astype(int)]
        settled = abs(response.change[-1] / true[-1] - 1)
        over_time = rmse(response.change - on_the_way) / abs(true[-1])
        yield (
            f"what-if, seed {seed}, {tag}: {response.change[-1]:+.2f} ± {response.change_half_width[-1]:.2f} against "
            f"{true[-1]:+.2f} g/L; off by {settled:.1%} when settled, and {over_time:.1%} over time (10%)",
            max(settled, over_time) <= 0.1,
        )
        start = moment(sensed, sensed.step()[-1])
        sensed.plant.move(tag, step.after - step.before)
        end = moment(sensed, sensed.step(60)[-1])
        found = explain(start, end, sensed.engine.snapshot(), sensed.engine.fitted)
        sizes = {part.input: abs(part.change) for part in found.inputs}
        share = sizes[tag] / (sum(sizes.values()) + abs(found.model) + (0 if found.assays else abs(found.lab)))
        yield f"explain, seed {seed}, {tag}: it gets {share:.1%} (90%)", share >= 0.9
        sensed.plant.move(tag, step.before - step.after)
        sensed.step(SETTLING_MINUTES)


def seconds(work, repeats=5):
    def once():
        started = time.process_time()
        work()
        return time.process_time() - started

    return float(np.median([once() for _ in range(repeats)]))


def answer_times(sensed):
    engine = sensed.engine
    start = moment(sensed, sensed.step()[-1])
    end = moment(sensed, sensed.step(60)[-1])
    older = replace(start, model=replace(start.model, record=replace(start.model.record, version=0)))
    works = {
        "what-if": lambda: answered_step(Present(engine.standpoint()), "F2"),
        "--target": lambda: reach(Present(engine.standpoint()), "F2", end.value + 1),
        "the least steam": lambda: stay_on_spec(Present(engine.standpoint()), "F2", 0.6),
        "explain": lambda: explain(start, end, engine.snapshot(), engine.fitted),
        "explain, with both refits": lambda: explain(older, end, engine.snapshot(), replace(engine.fitted, model=None)),
    }
    for name, work in works.items():
        taken = seconds(work)
        yield f"{name}, on {engine.fitted.paired} assays: {1000 * taken:.0f} ms of CPU (300)", taken <= 0.3


def sample_cost(sensed):
    """Two engines with one model take the same samples, one at a time and by turns."""
    engine, readings = sensed.engine, sensed.readings[-600:]
    state = EngineState(paired=engine.snapshot().entries, registry=engine.registry, model=engine.fitted.model)
    plain = engine.settings.model_copy(update=dict.fromkeys(ADVICE))
    twins = [OfflineDriver(one, ZoneInfo("UTC"), readings.times[-1], state=state) for one in (plain, engine.settings)]
    costs = [
        [
            seconds(lambda twin=twin, row=row: twin.send(events.SamplesTaken(readings[row : row + 1])), 1)
            for twin in twins
        ]
        for row in range(len(readings))
    ]
    without, advised = 1e6 * np.median(costs[200:], axis=0)
    return (
        f"a sample in the engine: {advised:.0f} µs, and {without:.0f} with neither set (twice)",
        advised < 2 * without,
    )


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13])
    options.add_argument("--plant", type=Path, action="append", default=[])
    given = options.parse_args()
    verdicts = []
    for seed in given.seeds:
        sensed = steady_plant(seed)
        verdicts += moves(sensed, seed)
    verdicts += look_ahead_and_off_spec(given.seeds)
    verdicts += map(off_spec_on, given.plant)
    return exit_code([*verdicts, *answer_times(sensed), sample_cost(sensed)])


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
