"""One prediction of a sensor with its interval, beside a Gaussian process: python -m benchmarks.prediction

Both have the same 300 simulated assays of five inputs. It exits with 1 if the target is missed.
"""

import sys
import timeit

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.preprocessing import StandardScaler

from benchmarks.sensed_plant import SensedPlant
from benchmarks.verdicts import exit_code
from softsensor.core.lifecycle.retune import training_options
from softsensor.model import fit, train

ASSAYS = 300


def microseconds(predict):
    return min(timeit.repeat(predict, number=200, repeat=15)) / 200 * 1e6


def main():
    sensed = SensedPlant(seed=7, history_days=62)
    engine = sensed.engine
    data = engine.ledger().select(engine.inputs, engine.outlook(sensed.plant.now).window.step).data
    data = data[np.isfinite(data.windows).all(axis=(1, 2))]
    early, later = data[:ASSAYS], data[ASSAYS:]
    ours = fit(train(early, training_options(engine.settings)).recipe, early)
    # The peer is given each input's mean over the time in which it acts, ready made and scaled.
    x = StandardScaler().fit_transform(data.windows[:, 4:20].mean(axis=1))
    kernel = kernels.ConstantKernel() * kernels.RBF(np.full(5, 4.0)) + kernels.WhiteKernel(0.1)
    peer = GaussianProcessRegressor(kernel, normalize_y=True).fit(x[:ASSAYS], early.values)
    our_time = microseconds(lambda: ours.predict(later.windows[0], float(later.drawn_at[0])))
    peer_time = microseconds(lambda: peer.predict(x[ASSAYS : ASSAYS + 1], return_std=True))
    text = f"a sensor's prediction: {our_time:.0f} µs, Gaussian process {peer_time:.0f} µs"
    text += f": {peer_time / our_time:.1f}× [3×]"
    return exit_code([(text, peer_time >= 3 * our_time)])


if __name__ == "__main__":
    sys.exit(main())
