"""Checks the arrays, lists and data frames that a notebook hands in."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from softsensor.errors import UserError
from softsensor.numerics.types import Bools, Floats

FEWEST_ROWS = 10
MOST_ROWS = 1_000_000
MOST_INPUTS = 1_000
MOST_CELLS = 50_000_000
# Squares of larger numbers overflow.
LARGEST = 1e150
# A few units in the last place of a double.
ROUNDING = 1e-15


@dataclass(frozen=True)
class Inputs:
    """The training table's column names, if it had any, and how its columns are standardised."""

    names: tuple[object, ...] | None
    means: Floats
    scales: Floats

    def standardise(self, table: ArrayLike) -> Floats:
        """New rows. A data frame's columns are matched by name, and a flat list is one row of several inputs."""
        names = _names(table)
        count = len(self.means)
        if names is not None and self.names is not None and names != self.names:
            if missing := [name for name in self.names if name not in names]:
                raise UserError(f"X has no column {missing[0]!r}; give it the columns that the model was tuned on")
            table = table[list(self.names)]  # type: ignore[index,call-overload]
        x = _numbers(table, "X")
        if x.ndim < 2:
            x = x.reshape(-1, 1) if count == 1 else x.reshape(1, -1)
        if x.ndim != 2 or x.shape[1] != count:
            raise UserError(f"X has shape {x.shape}, but the model has {count} inputs; give rows of {count} values")
        _refuse_gaps(x, "X", self.names)
        return (x - self.means) / self.scales


def training_table(table: ArrayLike, target: ArrayLike) -> tuple[Inputs, Floats, Floats]:
    """The inputs' scaling, the standardised rows and the target, with plain copies of a row left out."""
    x = _numbers(table, "X")
    y = _numbers(target, "y")
    names = _names(table)
    x = x[:, None] if x.ndim == 1 else x
    y = y[:, 0] if y.shape[1:] == (1,) else y
    _check_shapes(x, y)
    _refuse_gaps(x, "X", names)
    _refuse_gaps(y[:, None], "y", None)
    kept = _without_copies(x, y)
    x, y = x[kept], y[kept]
    if len(y) < FEWEST_ROWS:
        raise UserError(f"there are only {len(y)} different rows; tuning needs at least {FEWEST_ROWS}")
    if _constant(y):
        raise UserError(f"y is always {y[0]:g}, so there is nothing to learn; check that it is the right column")
    if (constant := _constant(x)).any():
        raise UserError(f"{_column(int(constant.argmax()), names)} of X is constant; leave it out")
    inputs = Inputs(names, x.mean(axis=0), x.std(axis=0))
    x -= inputs.means
    x /= inputs.scales
    return inputs, x, y


def _names(table: object) -> tuple[object, ...] | None:
    columns = getattr(table, "columns", None)
    return None if columns is None else tuple(columns)


def _column(index: int, names: tuple[object, ...] | None) -> str:
    return f"column {index if names is None else names[index]!r}"


def _numbers(table: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(table)
        if array.dtype.kind in "cmM":
            raise TypeError(f"it holds {array.dtype}")
        numbers = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise UserError(f"{name} is not a table of real numbers ({error}); convert or drop what is not") from None
    # Converting a masked array lays bare what was masked.
    return np.where(table.mask, np.nan, numbers) if isinstance(table, np.ma.MaskedArray) else numbers


def _check_shapes(x: Floats, y: Floats) -> None:
    if x.ndim != 2 or not x.shape[1]:
        raise UserError(f"X has shape {x.shape}; give it one row for each sample and one column for each input")
    if y.ndim != 1:
        raise UserError(f"y has shape {y.shape}; give one value for each row, and tune one model for each target")
    if len(x) != len(y):
        raise UserError(f"X has {len(x)} rows but y has {len(y)} values; give one value for each row")
    if len(x) > MOST_ROWS or x.shape[1] > MOST_INPUTS or x.size > MOST_CELLS:
        raise UserError(
            f"X has {len(x):,} rows of {x.shape[1]:,} inputs, past the limits of {MOST_ROWS:,} rows, "
            f"{MOST_INPUTS:,} inputs and {MOST_CELLS:,} cells; take a sample of the rows or fewer inputs"
        )


def _refuse_gaps(x: Floats, name: str, names: tuple[object, ...] | None) -> None:
    usable = np.abs(x) < LARGEST
    if not usable.all():
        row, column = np.argwhere(~usable)[0].tolist()
        where = f"row {row}" if name == "y" else f"row {row}, {_column(column, names)}"
        raise UserError(f"{name} has {x[row, column]} in {where}; drop or fill rows with NaN, infinite or huge values")


def _constant(x: Floats) -> Bools:
    """True for each column that varies by no more than rounding."""
    return np.asarray(np.ptp(x, axis=0) <= np.maximum(ROUNDING * np.abs(x[0]), 1 / LARGEST))


def _without_copies(x: Floats, y: Floats) -> Bools:
    """Marks the rows to keep. A copy would give its twin's answer away in cross-validation.

    Rows with the same inputs whose targets are not all equal are true repeats, and all stay.
    """
    # Adding zero turns -0.0 into 0.0, whose bytes differ.
    as_bytes = np.ascontiguousarray(x + 0.0).view(f"V{x.itemsize * x.shape[1]}").ravel()
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    disagrees = np.bincount(group, y != y[first][group], len(first)) > 0
    kept: Bools = disagrees[group]
    kept[first] = True
    return kept
