"""Results that were drawn moments apart are one sample. They cannot confirm each other, and they are no interval."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from softsensor.core.records import Assay
from softsensor.numerics.types import Floats

# Draws are one sample within this share of the lab's longer intervals, and within so many steps of the window.
_SHARE_OF_INTERVAL = 1 / 20
_MOST_STEPS = 5


def group_replicates(assays: Sequence[Assay], step: float) -> list[list[int]]:
    """The places of each sample's assays, the first drawn first."""
    drawn_at = [assay.drawn_at for assay in assays]
    order = np.argsort(drawn_at, kind="stable").tolist()
    reach = _reach(np.array(drawn_at), step)
    groups: list[list[int]] = []
    for place in order:
        if groups and drawn_at[place] - drawn_at[groups[-1][0]] <= reach:
            groups[-1].append(place)
        else:
            groups.append([place])
    return groups


def outvoted(values: Sequence[float], product_spread: float) -> list[bool]:
    """Of three or more replicates, those that are further from the middle one than the product usually varies."""
    if len(values) < 3:
        return [False] * len(values)
    middle = sorted(values)[len(values) // 2]
    return [abs(value - middle) > product_spread for value in values]


def as_one(replicates: Sequence[Assay]) -> Assay:
    """Their mean, which has less of the lab's noise. It is known once the last of them is."""
    if len(replicates) == 1:
        return replicates[0]
    return replace(
        replicates[0],
        value=float(np.mean([assay.value for assay in replicates])),
        reported_at=max(assay.reported_at for assay in replicates),
        decision="forced" if any(assay.decision == "forced" for assay in replicates) else "none",
    )


def _reach(drawn_at: Floats, step: float) -> float:
    gaps = np.diff(np.unique(drawn_at))
    longer_interval = float(np.quantile(gaps, 0.9)) if len(gaps) else 0.0
    return min(_SHARE_OF_INTERVAL * longer_interval, _MOST_STEPS * step)
