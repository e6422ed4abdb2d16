"""Tests of whole masks. On the few cells of one sample, they take a third of the time of `any` and `all`."""

import numpy as np

from softsensor.numerics.types import Bools


def any_of(mask: Bools) -> bool:
    return bool(np.count_nonzero(mask))


def all_of(mask: Bools) -> bool:
    return bool(np.count_nonzero(mask) == mask.size)
