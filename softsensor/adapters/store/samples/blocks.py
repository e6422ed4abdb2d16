"""The stored form of samples: fixed-width rows, packed into blocks. Stored bytes depend on everything here."""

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

NUMBERS = ("value", "lower", "upper", "bias", "control_value")
_PREDICTION = struct.Struct("<6dIB?")
_HEADER = struct.Struct("<II")  # rows, bytes of reasons


@cache
def row_type(inputs: int, live: bool) -> np.dtype[np.void]:
    prediction = [*((name, "<f8") for name in NUMBERS), ("model_version", "<u4"), ("status", "u1"), ("ok", "?")]
    readings = [("values", "<f8", (inputs,)), ("quality", "u1", (inputs,))]
    return np.dtype([("at", "<f8"), *(prediction if live else []), *readings])


def to_cells(sample: Sample) -> bytes:
    """One row of `row_type`."""
    p = sample.prediction
    numbers = [np.nan if number is None else number for number in (p.value, p.lower, p.upper, p.bias, p.control_value)]
    return (
        _PREDICTION.pack(p.at, *numbers, p.model_version, p.status.code, p.ok_for_control)
        + np.asarray(sample.values, "<f8").tobytes()
        + np.asarray(sample.quality, "u1").tobytes()
    )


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
    def from_cells(cls, sensor: str, inputs: tuple[str, ...], cells: Sequence[bytes], reasons: Sequence[str]) -> Self:
        return cls(sensor, inputs, np.frombuffer(b"".join(cells), row_type(len(inputs), True)), reasons)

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
    def unpack(cls, sensor: str, inputs: tuple[str, ...], live: bool, data: bytes) -> Self | None:
        """None if the bytes are damaged."""
        if not is_intact(data):
            return None
        body = memoryview(data)[4:]
        row = row_type(len(inputs), live)
        count, reason_bytes = _HEADER.unpack_from(body)
        steady = np.frombuffer(body, bool, row.itemsize, _HEADER.size)
        start = _HEADER.size + row.itemsize
        noise = np.frombuffer(body, np.uint8, count * np.count_nonzero(~steady), start)
        inflated = zlib.decompress(body[start + len(noise) :])
        planes = np.empty((row.itemsize, count), np.uint8)
        planes[~steady] = noise.reshape(-1, count)
        planes[steady] = np.frombuffer(inflated[reason_bytes:], np.uint8).reshape(-1, count)
        return cls(sensor, inputs, planes.T.copy().view(row)[:, 0], json.loads(inflated[:reason_bytes]))
