"""The time of a sensor's prediction with its interval, alone and in a batch: python -m benchmarks.prediction

The sensor has 300 simulated assays of five inputs.
There is no target here: `benchmarks.daemon` has the one that counts.
"""

import time
import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.sensed_plant import SensedPlant
from softsensor.core.lifecycle.retune import training_options
from softsensor.core.signals.history import window_step
from softsensor.model import fit, train

ASSAYS = 300


def seconds(work, calls):
    return min(timeit.repeat(work, timer=time.process_time, number=calls, repeat=15)) / calls


def main():
    engine = SensedPlant(seed=7, history_days=62).engine
    data = engine.snapshot().select(tuple(engine.settings.inputs), window_step(engine.settings)).data
    data = data[np.isfinite(data.windows).all(axis=(1, 2))][:ASSAYS]
    hyperparameters = train(data, training_options(engine.settings)).hyperparameters
    fitted = fit(hyperparameters, data)
    at = np.full(ASSAYS, data.reported_at[-1])
    alone = seconds(lambda: fitted.predict(data.windows[0], at[0]), calls=100)
    batched = seconds(lambda: fitted.predict_many(data.windows, at), calls=3) / ASSAYS
    fitting = seconds(lambda: fit(hyperparameters, data), calls=1)
    print(f"a fit of {len(hyperparameters.members)} members: {fitting * 1e3:.0f} ms")
    print(f"one prediction: {alone * 1e6:.0f} µs; each of {ASSAYS} at once: {batched * 1e6:.0f} µs")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
