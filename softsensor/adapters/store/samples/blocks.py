"""The stored form of samples: fixed-width rows, packed into blocks. Stored bytes depend on everything here.

Each stored row has a format, and a released format never changes. In memory all rows have the present one.
"""

import json
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from softsensor.core.records import Sample

ESTIMATE = ("value", "lower", "upper", "bias", "control_value")
ADVICE = ("off_spec", "ahead", "settled")
NUMBERS = (*ESTIMATE, *ADVICE)
ROW_FORMAT = 2
_NUMBERS_BY_FORMAT = {1: ESTIMATE, 2: NUMBERS}
_PREDICTION = struct.Struct(f"<{1 + len(NUMBERS)}dIB?")
_HEADER = struct.Struct("<II")  # rows, bytes of reasons


@cache
def row_type(inputs: int, live: bool, row_format: int = ROW_FORMAT) -> np.dtype[np.void]:
    numbers = [(name, "<f8") for name in _NUMBERS_BY_FORMAT[row_format]]
    prediction = [*numbers, ("model_version", "<u4"), ("status", "u1"), ("ok", "?")]
    readings = [("values", "<f8", (inputs,)), ("quality", "u1", (inputs,))]
    return np.dtype([("at", "<f8"), *(prediction if live else []), *readings])


def to_cells(sample: Sample) -> bytes:
    """One row of `row_type`."""
    p = sample.prediction
    numbers = [np.nan if (number := getattr(p, name)) is None else number for name in NUMBERS]
    return (
        _PREDICTION.pack(p.at, *numbers, p.model_version, p.status.code, p.ok_for_control)
        + np.asarray(sample.values, "<f8").tobytes()
        + np.asarray(sample.quality, "u1").tobytes()
    )


def _upgraded(rows: NDArray[Any], present: np.dtype[np.void]) -> NDArray[Any]:
    """A number that an older format lacks was not published."""
    if rows.dtype == present:
        return rows
    upgraded = np.empty(len(rows), present)
    for name in present.names or ():
        upgraded[name] = rows[name] if name in (rows.dtype.names or ()) else np.nan
    return upgraded


def is_intact(packed: bytes) -> bool:
    """Whether a packed block still matches the checksum at its start."""
    body = memoryview(packed)[4:]
    return len(body) >= _HEADER.size and zlib.crc32(body).to_bytes(4, "little") == packed[:4]


@dataclass(frozen=True)
class Block:
    """Consecutive rows of one sensor with the same inputs."""

    sensor: str
    inputs: tuple[str, ...]
    rows: NDArray[Any]  # of `row_type`
    reasons: Sequence[str] = ()  # one for each live row

    @classmethod
    def from_cells(
        cls,
        sensor: str,
        inputs: tuple[str, ...],
        cells: Sequence[bytes],
        reasons: Sequence[str],
        row_format: int = ROW_FORMAT,
    ) -> Self:
        rows = np.frombuffer(b"".join(cells), row_type(len(inputs), True, row_format))
        return cls(sensor, inputs, _upgraded(rows, row_type(len(inputs), True)), reasons)

    def __getitem__(self, rows: slice) -> "Block":
        return Block(self.sensor, self.inputs, self.rows[rows], self.reasons[rows])

    def between(self, start: float, end: float) -> "Block":
        times = self.rows["at"]
        return self[np.searchsorted(times, start) : np.searchsorted(times, end, "right")]

    def pack(self) -> bytes:
        """Byte k of every row forms a plane. Only steady planes are deflated: noise costs time and saves nothing."""
        planes = np.ascontiguousarray(self.rows.view(np.uint8).reshape(len(self.rows), -1).T)
        steady = (planes[:, 1:] == planes[:, :-1]).sum(axis=1) > len(self.rows) / 4
        reasons = json.dumps(list(self.reasons)).encode()
        body: bytes = (
            _HEADER.pack(len(self.rows), len(reasons))
            + steady.tobytes()
            + planes[~steady].tobytes()
            + zlib.compress(reasons + planes[steady].tobytes(), 3)
        )
        return zlib.crc32(body).to_bytes(4, "little") + body

    @classmethod
    def unpack(
        cls, sensor: str, inputs: tuple[str, ...], live: bool, data: bytes, row_format: int = ROW_FORMAT
    ) -> Self | None:
        """None if the bytes are damaged."""
        if not is_intact(data) or row_format not in _NUMBERS_BY_FORMAT:
            return None
        body = memoryview(data)[4:]
        row = row_type(len(inputs), live, row_format)
        count, reason_bytes = _HEADER.unpack_from(body)
        steady = np.frombuffer(body, bool, row.itemsize, _HEADER.size)
        start = _HEADER.size + row.itemsize
        noise = np.frombuffer(body, np.uint8, count * np.count_nonzero(~steady), start)
        inflated = zlib.decompress(body[start + len(noise) :])
        planes = np.empty((row.itemsize, count), np.uint8)
        planes[~steady] = noise.reshape(-1, count)
        planes[steady] = np.frombuffer(inflated[reason_bytes:], np.uint8).reshape(-1, count)
        rows = _upgraded(planes.T.copy().view(row)[:, 0], row_type(len(inputs), live))
        return cls(sensor, inputs, rows, json.loads(inflated[:reason_bytes]))
