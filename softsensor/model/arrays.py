"""Arrays that are stored with a recipe."""

from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from softsensor.numerics.types import Floats

Stored = Annotated[
    Floats,
    PlainValidator(lambda rows: np.array(rows, dtype=float)),
    PlainSerializer(lambda array: array.tolist()),
]


def rounded(array: Floats) -> Floats:
    """For numbers near one: further digits would only fill the store."""
    return np.round(array, 6)
