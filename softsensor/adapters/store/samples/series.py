"""Stored predictions as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from softsensor.adapters.store.samples.blocks import NUMBERS, Block, row_type
from softsensor.core.records import Prediction, Status
from softsensor.core.signals.readings import Codes
from softsensor.numerics.types import Floats

STATUSES = tuple(Status)  # by code


@dataclass(frozen=True)
class Predictions:
    """Every column has one entry for each time. A number is NaN where none was published."""

    times: Floats
    value: Floats
    lower: Floats
    upper: Floats
    bias: Floats
    control_value: Floats
    off_spec: Floats
    ahead: Floats
    settled: Floats
    status: Codes  # `Status.code`
    ok_for_control: NDArray[np.bool_]
    model_version: NDArray[np.uint32]
    reason: list[str]

    @classmethod
    def of(cls, blocks: Iterable[Block]) -> Self:
        parts = [Block("", (), np.empty(0, row_type(0, live=True))), *blocks]
        names = ("at", *NUMBERS, "status", "ok", "model_version")
        columns = [np.concatenate([part.rows[name] for part in parts]) for name in names]
        return cls(*[*columns, [reason for part in parts for reason in part.reasons]])  # type: ignore[arg-type]

    @classmethod
    def of_each(cls, predictions: Sequence[Prediction]) -> Self:
        numbers = {name: np.array([getattr(one, name) for one in predictions], dtype=float) for name in NUMBERS}
        return cls(
            times=np.array([one.at for one in predictions]),
            status=np.array([one.status.code for one in predictions], dtype=np.uint8),
            ok_for_control=np.array([one.ok_for_control for one in predictions], dtype=bool),
            model_version=np.array([one.model_version for one in predictions], dtype=np.uint32),
            reason=[one.reason for one in predictions],
            **numbers,
        )

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, row: int) -> Prediction:
        numbers = {name: float(getattr(self, name)[row]) for name in NUMBERS}
        return Prediction(
            at=float(self.times[row]),
            status=STATUSES[self.status[row]],
            reason=self.reason[row],
            ok_for_control=bool(self.ok_for_control[row]),
            model_version=int(self.model_version[row]),
            **{name: None if np.isnan(number) else number for name, number in numbers.items()},
        )
