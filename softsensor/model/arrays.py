"""Small helpers for the arrays that hyperparameters are made of."""

from dataclasses import fields, is_dataclass

import numpy as np

from softsensor.numerics.types import Floats

# Added to a number near one that could be zero and is divided by. It is far below anything that a plant measures.
TINY = 1e-9
# The same for a number in plant units, which may be of any size.
NEAR_ZERO = 1e-100
_DECIMALS = 6


def rounded(array: Floats) -> Floats:
    """For numbers near one: further digits would only fill the store."""
    return np.round(array, _DECIMALS)


def equal_by_value(one: object, other: object) -> bool:
    """Compares nested dataclasses and tuples, including the arrays in them."""
    if isinstance(one, np.ndarray):
        return isinstance(other, np.ndarray) and np.array_equal(one, other)
    if isinstance(one, tuple):
        return isinstance(other, tuple) and len(one) == len(other) and all(map(equal_by_value, one, other))
    if is_dataclass(one) and type(one) is type(other):
        return all(equal_by_value(getattr(one, field.name), getattr(other, field.name)) for field in fields(one))
    return not isinstance(other, np.ndarray) and one == other


def one_for_each(times: Floats, values: Floats | float) -> Floats:
    """The values (n,) as they are, or one value repeated for each of the times (n,)."""
    return values if isinstance(values, np.ndarray) else np.full(len(times), values)
