"""Finds the tags of an export that should be no inputs.

Later data must not change an earlier prediction. So a tag is left out only for what the first assays show, or because
no retune would ever choose it. What shows only later is a warning.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from softsensor.core.records import LabResult
from softsensor.core.signals.readings import TagSeries
from softsensor.core.times import iso
from softsensor.numerics.types import Floats
from softsensor.studies.data.leaks import find_leaks
from softsensor.studies.defaults import FIRST_MODEL

Kind = Literal["empty", "constant", "copy", "late", "leak", "lab", "reported late"]
# Few, so that later data cannot change which tags are inputs.
_ASSAYS_COMPARED = 10
_NAMED = 5
_KINDS_IN_WORDS: dict[Kind, str] = {
    "empty": "hold no number",
    "constant": "are constant",
    "copy": "are copies of other tags",
    "late": "arrive too late to be used",
}


@dataclass(frozen=True)
class Finding:
    tag: str
    kind: Kind
    reason: str  # it follows the tag's name in a sentence
    is_left_out: bool

    @property
    def may_flatter(self) -> bool:
        return self.kind == "leak" and not self.is_left_out

    def __str__(self) -> str:
        return f"{self.tag!r} {self.reason}"


def screen_tags(
    series: Mapping[str, TagSeries], results: Sequence[LabResult], keep: Collection[str] = ()
) -> list[Finding]:
    """At most one finding for each tag. The tags to `keep` are reported, and not left out."""
    drawn_at, values = np.array([(result.drawn_at, result.value) for result in results]).T
    found: dict[str, Finding] = {}
    originals: dict[bytes, str] = {}
    for name, tag in series.items():
        fault = _fault(tag, drawn_at, values)
        if not fault and (original := originals.setdefault(_fingerprint(tag), name)) != name:
            fault = "copy", f"is a copy of {original!r}"
        if fault:
            found[name] = Finding(name, *fault, is_left_out=name not in keep)

    start = min((tag.times[0] for tag in series.values() if len(tag.times)), default=np.inf)
    rows = np.flatnonzero(drawn_at >= start)
    for compared, is_early in ((rows[:FIRST_MODEL], True), (rows[-2 * FIRST_MODEL :], False)):
        known = {name: _known_at(tag, drawn_at[compared]) for name, tag in series.items() if name not in found}
        for name, reason in find_leaks(known, values[compared]).items():
            found[name] = Finding(name, "leak", reason, is_left_out=is_early and name not in keep)
    return list(found.values())


def in_words(findings: Sequence[Finding]) -> Iterator[str]:
    """Sentences for a summary. Hundreds of constants must not bury the one tag that gives the answer away."""
    for kind, words in _KINDS_IN_WORDS.items():
        alike = [finding for finding in findings if finding.kind == kind and finding.is_left_out]
        if len(alike) > _NAMED:
            names = ", ".join(repr(finding.tag) for finding in alike[:_NAMED])
            yield f"Left out: {len(alike)} tags that {words}, such as {names}."
        else:
            yield from (f"Left out: {finding}." for finding in alike)
    for finding in findings:
        if finding.may_flatter:
            yield f"Warning: {finding}. Unless the plant really has it before the lab reports, the error is flattered."
        elif finding.kind == "leak":
            yield f"Left out: {finding}. If the plant really has it before the lab reports, name it with --keep."
        elif finding.kind == "lab":
            yield f"{finding}. If the plant has it at once, name it with --online, or set lab = false for it."
        elif finding.kind == "reported late":
            yield f"{finding}."


def _fault(tag: TagSeries, drawn_at: Floats, values: Floats) -> tuple[Kind, str] | None:
    has_number = np.isfinite(tag.values)
    if not has_number.any():
        return "empty", "holds no number"
    if np.ptp(tag.values[has_number]) == 0:
        return "constant", "is constant"
    if _repeats_the_lab(tag, drawn_at, values):
        return "leak", "repeats the lab's results"
    first = float(tag.times[has_number][0])
    # A retune passes over a tag that is missing at most of the assays, of which it has at least FIRST_MODEL.
    if np.count_nonzero(drawn_at >= first) < FIRST_MODEL / 2 <= np.count_nonzero(drawn_at < first):
        return "late", f"starts only at {iso(first)}, too late for a model to learn from"
    return None


def _fingerprint(tag: TagSeries) -> bytes:
    has_number = np.isfinite(tag.values)
    reported_at = b"" if tag.reported_at is None else tag.reported_at[has_number].tobytes()
    return hashlib.sha256(tag.times[has_number].tobytes() + tag.values[has_number].tobytes() + reported_at).digest()


def _repeats_the_lab(tag: TagSeries, drawn_at: Floats, values: Floats) -> bool:
    """Whether the tag is the lab's result, as historians keep it: dated at the draw, hours before anyone knew it."""
    known = np.isfinite(tag.values) & (tag.times >= drawn_at[0])
    latest = drawn_at.searchsorted(tag.times[known], side="right") - 1
    if not len(latest):
        return False
    early = latest < latest[0] + _ASSAYS_COMPARED
    readings = tag.values[known][early]
    return np.allclose(readings, values[latest[early]], atol=0) and len(np.unique(readings)) > 2


def _known_at(tag: TagSeries, times: Floats) -> Floats:
    """The last number that had arrived by each of the times, or NaN."""
    has_number = np.isfinite(tag.values)
    arrivals = tag.times if tag.reported_at is None else np.maximum.accumulate(tag.reported_at)
    return np.append(np.nan, tag.values[has_number])[arrivals[has_number].searchsorted(times, side="right")]
