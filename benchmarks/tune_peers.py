"""The peers of `softsensor.tune`. Each takes unscaled rows and returns a fitted model."""

import io
from contextlib import redirect_stdout

import numpy as np
from neo_ls_svm import NeoLSSVM
from optimized_lssvr import OptimizedLSSVR
from sklearn.compose import TransformedTargetRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from softsensor.numerics.distances import rbf


def gaussian_process(x, y):
    process = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel(), normalize_y=True)
    return make_pipeline(StandardScaler(), process).fit(x, y)


def grid_search(x, y):
    grid = {"alpha": np.logspace(-7, 0, 8), "gamma": np.logspace(-2.5, 1.5, 9) / x.shape[1]}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error")
    centred = TransformedTargetRegressor(search, transformer=StandardScaler())
    return make_pipeline(StandardScaler(), centred).fit(x, y)


def optimized_lssvr(x, y):
    with redirect_stdout(io.StringIO()):  # It has no quiet mode.
        return make_pipeline(StandardScaler(), OptimizedLSSVR()).fit(x, y)


def neo_ls_svm(x, y):
    return NeoLSSVM().fit(x, y)


def one_dense_solve(distances, y):
    """What the paper does for each individual."""
    system = np.ones((len(y) + 1, len(y) + 1))
    system[0, 0] = 0
    system[1:, 1:] = rbf(distances, 1.0) + np.eye(len(y)) / 100
    return np.linalg.solve(system, np.concatenate([[0], y]))


# With the most rows at which each is usually run, and in a full run. Past that it takes minutes.
PEERS = {
    "Gaussian process": (gaussian_process, 1000, 3000),
    "grid search": (grid_search, 300, 1000),
    "optimized-lssvr": (optimized_lssvr, 300, 1000),
    "neo-ls-svm": (neo_ls_svm, 3000, 30_000),
}
