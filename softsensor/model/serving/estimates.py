"""What a prediction gives, in plant units."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from softsensor.numerics.types import Bools, Floats


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    lower: float  # with upper, holds the assay with 90% probability
    upper: float
    bias: float  # the correction for drift: how far the level stands from its mean over the assays
    extrapolating: bool
    usual_half_width: float  # what the interval's is when nothing is amiss


@dataclass(frozen=True, eq=False)
class Estimates:
    """The fields of `Estimate` for m windows, each as an array (m,)."""

    value: Floats
    lower: Floats
    upper: Floats
    bias: Floats
    extrapolating: Bools
    usual_half_width: Floats
    to_come: Floats  # (m, k): how far the value moves from each window to each of its `Later` ones

    @classmethod
    def joined(cls, batches: Sequence["Estimates"]) -> "Estimates":
        if not batches:
            none = np.zeros(0)
            return cls(none, none, none, none, np.zeros(0, dtype=bool), none, np.zeros((0, 0)))
        if len(batches) == 1:
            return batches[0]
        return cls(*(np.concatenate([getattr(batch, field.name) for batch in batches]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, index: int) -> Estimate:
        return Estimate(
            value=float(self.value[index]),
            lower=float(self.lower[index]),
            upper=float(self.upper[index]),
            bias=float(self.bias[index]),
            extrapolating=bool(self.extrapolating[index]),
            usual_half_width=float(self.usual_half_width[index]),
        )


@dataclass(frozen=True)
class Later:
    """What each of m windows may become, k times over. Their values cost little beside those of the windows."""

    windows: Floats  # (k, m, ages, inputs)
    at: Floats  # (k, m)

    def __getitem__(self, rows: slice) -> "Later":
        return Later(self.windows[:, rows], self.at[:, rows])


class Changes(NamedTuple):
    """Differences between the estimates for two windows. Each is (m,)."""

    value: Floats
    half_width: Floats  # holds the true difference with 90% probability
