"""How far the newest assays contradict the estimates that were made for them.

The interval's size follows the errors slowly, over a dozen assays. When something breaks that no tag shows, the lab is
the only witness, and its first word must count at once.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from softsensor.numerics.types import Bools, Floats

# Eight errors of one sign come by chance less than once in a hundred.
ONE_SIDED_RUN = 8
# So many of the newest assays are looked at.
_RECENT = 6
# A squared miss counts beyond this share of the squared half width. That is about twice a healthy sensor's mean.
_ALLOWANCE = 0.7
# What is left of the evidence after each later assay.
_FADING = 0.6


@dataclass(frozen=True)
class Disagreement:
    size: float  # how far the value may be wrong on that account, in the units of the misses
    held_in_a_row: int  # of the newest assays
    waits_for_a_person: bool  # the newest assays are far outside all that the product has done
    is_repeated: bool  # assays have been held back on more than one recent occasion
    has_missed: bool  # recent assays that were taken fell well outside the interval
    is_one_sided: bool

    @classmethod
    def of(cls, misses: Floats, half_widths: Floats, held_back: Bools, far_out: Bools) -> "Disagreement":
        """Each array is (n,), in order of draw, and covers the assays that had an estimate."""
        newest_first = held_back[::-1]
        held_in_a_row = int(np.argmin(np.append(newest_first, False)))
        recent = slice(-_RECENT - held_in_a_row, None)
        held = held_back[recent]
        occasions = int((held & ~np.append(False, held[:-1])).sum())
        # One occasion is a slip of the lab, once a later assay has agreed with the estimate.
        is_repeated = occasions > 1
        of_held = 0.0
        if held_in_a_row:
            of_held = float(abs(misses[-1]))
        elif is_repeated:
            of_held = float(np.median(abs(misses[recent][held])))

        taken = misses[~held_back]
        of_taken = _excess_miss(taken[-_RECENT:], half_widths[~held_back][-_RECENT:])
        is_one_sided = bool(abs(np.sign(taken[-ONE_SIDED_RUN:]).sum()) == ONE_SIDED_RUN)
        return cls(
            size=max(of_held, of_taken),
            held_in_a_row=held_in_a_row,
            waits_for_a_person=len(far_out) > 1 and bool(far_out[-2:].all()),
            is_repeated=is_repeated,
            has_missed=of_taken > float(half_widths[-1:].sum()),
            is_one_sided=is_one_sided,
        )


def _excess_miss(misses: Floats, half_widths: Floats) -> float:
    """A cumulative sum, oldest first. Large misses add up, and each assay that agrees takes some back."""
    variance = 0.0
    for excess in (misses**2 - _ALLOWANCE * half_widths**2).tolist():
        variance = max(_FADING * variance + excess, 0.0)
    return sqrt(variance)
