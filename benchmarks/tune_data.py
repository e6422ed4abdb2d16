"""Simulated regression problems: well-known test functions of inputs drawn evenly from the unit cube, plus noise."""

import numpy as np

TEST_ROWS = 4000


def friedman(x):
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def ishigami(x):
    a, b, c = np.pi * (2 * x - 1)
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def robot_arm(x):
    """The reach of an arm of four segments, from their lengths and angles."""
    return np.abs(np.sum(x[:4] * np.exp(2j * np.pi * np.cumsum(x[4:], axis=0)), axis=0))


def ripple(x):
    """Rings around a sharp peak."""
    radius = np.hypot(x[0] - 0.4, x[1] - 0.55)
    return np.exp(-3 * radius) * np.cos(22 * radius)


def wing_weight(x):
    low = np.array([150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025])[:, None]
    high = np.array([200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08])[:, None]
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = low + (high - low) * x
    cosine = np.cos(np.radians(sweep))
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    return 0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49 + area * paint


# Function, inputs, and noise as a share of the function's standard deviation.
PROBLEMS = {
    "Friedman": (friedman, 5, 0.04),
    "Ishigami": (ishigami, 3, 0.02),
    "robot arm": (robot_arm, 8, 0.1),
    "ripple": (ripple, 2, 0.05),
    "wing weight": (wing_weight, 10, 0.3),
}


def draw(problem, rows):
    """Training inputs and targets, then held-out ones."""
    function, inputs, noise = PROBLEMS[problem]
    rng = np.random.default_rng([rows, inputs])
    x = rng.random((rows + TEST_ROWS, inputs))
    y = function(x.T)
    y = y / y.std() + noise * rng.standard_normal(len(y))
    return x[:rows], y[:rows], x[rows:], y[rows:]
