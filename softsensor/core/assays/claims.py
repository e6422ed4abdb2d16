"""What the lab and people have said about samples. A claim is never changed or deleted.

`matching` finds the claims that are about one sample, and `standing` finds the assay that they add up to.
"""

import math
from dataclasses import dataclass
from typing import Literal

# The analysis that the sensor estimates. Any other is named after the input that it feeds.
PRODUCT = ""

Decision = Literal["corrected", "forced", "retracted"]
ClaimKind = Literal["reported", "typed", "noted", "dropped"] | Decision


@dataclass(frozen=True, slots=True)
class Claim:
    """One statement about one sample.

    The lab's systems make `reported` claims, and people make the rest. A `noted` sample has no value yet, and is
    `dropped` if it never will. A decision repeats the value and the draw time that the person settled on.
    """

    id: int  # counts up in the order of arrival
    kind: ClaimKind
    drawn_at: float
    value: float  # NaN for a noted sample
    sample_id: str
    source: str  # hand, import, folder, or the name of a feed such as opcua
    origin: str  # the one file or feed that listed it; empty for a person's claim
    who: str
    at: float  # when it arrived here
    reported_at: float  # as the lab dates it; otherwise when its file was saved, or when it arrived
    known_at: float  # from when the plant could have known it
    dated: float | None = None  # the report time that the lab states, which may be as late as the end of the day
    replaces: tuple[int, ...] = ()  # the claims that a person decided on, or the one that its own origin has changed
    apart_from: tuple[int, ...] = ()  # claims that were other assays when a person decided, and must stay so
    batch: int | None = None
    counts: bool = True  # False while its batch is undone

    @property
    def is_result(self) -> bool:
        return self.kind in ("reported", "typed")

    @property
    def is_decision(self) -> bool:
        return self.kind in ("corrected", "forced", "retracted")


BatchState = Literal["taken", "held", "undone"]


@dataclass(frozen=True, slots=True)
class Batch:
    """An upload, an import, or one version of a file in the watch folder. It counts or is undone as a whole."""

    id: int
    at: float
    who: str
    source: Literal["upload", "import", "folder"]
    name: str
    column: str  # what the file calls its analysis; empty if it says only "value"
    digest: str  # of the results, so that a file is known again under any name
    results: int
    doubt: str  # why it looked like another analysis
    state: BatchState


def same_value(one: float, other: float) -> bool:
    """The tolerance covers a result that has been through a 32-bit node."""
    return math.isclose(one, other, rel_tol=1e-6)
