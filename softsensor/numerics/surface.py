"""The tuners' objective: leave-one-out RMSE over (log₁₀ C, log₁₀ σ), from few decompositions."""

from collections.abc import Callable

import numpy as np

from softsensor.numerics.search import Box, Objective
from softsensor.numerics.spectrum import Spectrum
from softsensor.numerics.types import Floats


def leave_one_out(kernel: Callable[[float], Floats], y: Floats, box: Box) -> Objective:
    """The objective of an LSSVM whose kernel matrix at width σ is `kernel(σ)`."""
    from scipy.interpolate import RectBivariateSpline

    log_c = np.linspace(box.lower[0], box.upper[0], 33)
    log_sigma = np.linspace(box.lower[1], box.upper[1], 8)
    residuals = [Spectrum.of_kernel(kernel(10**s)).left_out_residuals(y, 10**log_c) for s in log_sigma]
    table = RectBivariateSpline(log_sigma, log_c, 0.5 * np.log(np.mean(np.square(residuals), axis=1) + 1e-300))
    return lambda points: np.exp(table.ev(points[:, 1], points[:, 0]))
