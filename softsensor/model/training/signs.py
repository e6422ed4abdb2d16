"""Makes a member's gains have the signs that the engineer expects."""

from dataclasses import replace

import numpy as np

from softsensor.model.arrays import rounded
from softsensor.model.features.lags import AGES
from softsensor.model.features.rows import Rows
from softsensor.model.members.member import Member
from softsensor.model.members.solved import SolvedMember
from softsensor.numerics.types import Floats

# In standard deviations of the product for one of the input. A pinned input gets at least the first. A gain under the
# second counts as wrong, since the next few assays could turn it.
_LEAST_PINNED_GAIN = 0.02
_LEAST_FREE_GAIN = 0.005


def pin_wrong_signs(member: Member, rows: Rows, signs: Floats) -> Member:
    """Takes each input with a wrong gain out of the kernel, and fixes the part of its response that is right.

    Under feedback an input answers the product at once, and acts on it later: the later part is the plant's.
    `signs` (inputs,) holds 1, -1, or 0 where nothing is expected.
    """
    if not signs.any():
        return member
    # Pinning one input can turn another's gain.
    while True:
        pinned = np.zeros((len(signs), len(AGES))) if member.pinned is None else member.pinned
        responses = SolvedMember.of(member, rows).response() * signs[:, None]
        wrong = (signs != 0) & (responses.sum(axis=1) < _LEAST_FREE_GAIN) & ~pinned.any(axis=1)
        if not wrong.any():
            return member
        right_part = np.maximum(responses, 0)
        shortfall = np.maximum(_LEAST_PINNED_GAIN - right_part.sum(axis=1, keepdims=True), 0)
        slopes = rounded(right_part + shortfall / len(AGES)) * signs[:, None]
        member = replace(member, pinned=np.where(wrong[:, None], slopes, pinned), kernel=member.kernel.without(wrong))
