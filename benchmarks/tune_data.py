"""Regression problems: test functions with noise, and the rows of real plants."""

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


def waves(x):
    return np.sin(x[0] + 0.5 * x[1]) + 0.4 * np.cos(x[2]) * x[3] + 0.3 * np.tanh(x[4])


def hill(x):
    return 2 / (1 + 0.3 * x[0] ** 2 + 0.2 * (x[1] - x[2]) ** 2) + 0.3 * x[3] + 0.2 * np.sin(x[4])


def knee(x):
    return np.logaddexp(x[0], x[1]) + 0.25 * x[2] * x[3] + 0.5 * np.exp(-0.5 * x[4] ** 2)


# Functions of five normal inputs, whose tails leave some rows far from all others. None was used in development.
NORMAL = {"waves": (waves, 5, 0.1), "hill": (hill, 5, 0.05), "knee": (knee, 5, 0.2)}
# Well-known functions on the unit cube. Each entry has the function, its inputs, and noise as a share of its spread.
PROBLEMS = {
    "Friedman": (friedman, 5, 0.04),
    "Ishigami": (ishigami, 3, 0.02),
    "robot arm": (robot_arm, 8, 0.1),
    "ripple": (ripple, 2, 0.05),
    "wing weight": (wing_weight, 10, 0.3),
}


def draw(problem, rows):
    """Training inputs and targets, then held-out ones."""
    function, inputs, noise = (PROBLEMS | NORMAL)[problem]
    rng = np.random.default_rng([rows, inputs])
    x = (rng.standard_normal if problem in NORMAL else rng.random)((rows + TEST_ROWS, inputs))
    y = function(x.T)
    y = y / y.std() + noise * rng.standard_normal(len(y))
    return x[:rows], y[:rows], x[rows:], y[rows:]


def real_rows(folder, rows):
    """As `draw`, from rows taken at random from a plant's tags.csv and truth.csv. None if it has too few."""
    tags, truth = (
        np.genfromtxt(folder / name, delimiter=",", skip_header=1)[:, 1:] for name in ("tags.csv", "truth.csv")
    )
    table = np.column_stack([tags, truth[:, 0]])
    table = np.random.default_rng(rows).permutation(table[np.isfinite(table).all(axis=1)])[: rows + TEST_ROWS]
    if len(table) < rows + TEST_ROWS / 4:
        return None
    return table[:rows, :-1], table[:rows, -1], table[rows:, :-1], table[rows:, -1]
