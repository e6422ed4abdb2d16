"""Holds a member to the signs that the engineer expects of its gains."""

from dataclasses import replace

import numpy as np

from softsensor.model.arrays import rounded
from softsensor.model.filters import Bank
from softsensor.model.member import Member
from softsensor.model.rows import Rows
from softsensor.model.solution import Solution, System
from softsensor.numerics.types import Bools, Floats

# In standard deviations of the product for one of the input.
_LEAST_GAIN = 0.02


def pin_wrong_signs(member: Member, rows: Rows, signs: Floats) -> Member:
    """Takes each input with a wrong gain out of the kernel, and fixes the part of its response that is right.

    Under feedback an input answers the product at once, and acts on it later: the later part is the plant's.
    """
    while signs.any():
        pinned = np.zeros((len(signs), rows.x.shape[2])) if member.pinned is None else member.pinned
        responses = Solution(System.of(member, rows), rows).response() * signs[:, None]
        wrong = (signs != 0) & (responses.sum(axis=1) < _LEAST_GAIN / 4) & ~pinned.any(axis=1)
        if not wrong.any():
            break
        right = np.maximum(responses, 0)
        right += np.maximum(_LEAST_GAIN - right.sum(axis=1, keepdims=True), 0) / right.shape[1]
        member = replace(
            member,
            pinned=np.where(wrong[:, None], rounded(right) * signs[:, None], pinned),
            radial=member.radial and replace(member.radial, bank=_without(member.radial.bank, wrong)),
            linear=member.linear and _without(member.linear, wrong),
        )
    return member


def _without(bank: Bank, inputs: Bools) -> Bank:
    return replace(bank, weights=bank.weights * ~inputs[:, None])
