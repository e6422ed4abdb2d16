"""Decides whether a lab result is a new assay, a repeat, a correction or no assay at all."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from softsensor.core.records import Assay, LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.watch import ABSURD
from softsensor.core.times import iso
from softsensor.errors import UserError

# Some labs use the same sample ids each day.
SAME_SAMPLE_SPAN = 12 * 3600.0
_CLOCK_SLACK = 60.0
# A person's draw time and the lab's seldom agree to the minute.
_HAND_SLACK = 1800.0


@dataclass(frozen=True)
class Receipt:
    result: LabResult
    kind: Literal["new", "corrected", "unchanged", "refused"]
    assay: Assay | None = None
    reason: str = ""

    @property
    def changed(self) -> Assay | None:
        return self.assay if self.kind in ("new", "corrected") else None


def check_result(result: LabResult, settings: SensorSettings, now: float) -> None:
    if not abs(result.value) < ABSURD:
        raise UserError(f"{result.value} is not a usable number; enter the lab's result")
    if settings.valid_range and not settings.valid_range[0] <= result.value <= settings.valid_range[1]:
        low, high = settings.valid_range
        raise UserError(
            f"{result.value:g} is outside the valid range {low:g} to {high:g}; check the value and its unit"
        )
    if not 0 < result.drawn_at <= now + _CLOCK_SLACK:
        when = "in the future" if result.drawn_at > now else "before 1970"
        raise UserError(f"the draw time is {when}; check the date and the time zone")
    if result.reported_at is not None and result.reported_at < result.drawn_at:
        raise UserError("it was reported before it was drawn; check both times")


def reconcile(
    results: Sequence[LabResult],
    source: str,
    known: Sequence[Assay],
    draws: Mapping[str, float],
    settings: SensorSettings,
    next_id: int,
    now: float,
) -> list[Receipt]:
    """One receipt for each result. `known` is in order of draw time; `draws` has the noted draw of each sample id."""
    times = [assay.drawn_at for assay in known]
    by_time: defaultdict[float, list[Assay]] = defaultdict(list)
    for assay in known:
        by_time[round(assay.drawn_at, 3)].append(assay)
    # An assay that one result names by its time cannot also be another result's sample.
    claimed = {assay.id for result in results for assay in by_time[round(result.drawn_at, 3)]}
    receipts = []
    for result in results:
        try:
            check_result(result, settings, now)
        except UserError as error:
            receipts.append(Receipt(result, "refused", reason=str(error)))
            continue
        at = round(result.drawn_at, 3)
        twin = next((assay for assay in by_time[at] if not _ids_differ(assay, result)), None)
        if twin is None:
            near = known[bisect_left(times, at - SAME_SAMPLE_SPAN) : bisect_right(times, at + SAME_SAMPLE_SPAN)]
            twins = [a for a in near if a.id not in claimed and _same_sample(a, result, source, draws)]
            twin = min(twins, key=lambda assay: abs(assay.drawn_at - at), default=None)
        if twin is None:
            noted = draws.get(result.sample_id, math.inf)
            drawn_at = noted if abs(noted - at) <= SAME_SAMPLE_SPAN else at
            reported_at = max(min(now, now if result.reported_at is None else result.reported_at), drawn_at)
            receipt = Receipt(
                result, "new", Assay(next_id, drawn_at, reported_at, result.value, source, result.sample_id)
            )
            next_id += 1
        else:
            claimed.add(twin.id)
            receipt = _revise(twin, result, source, keep_time=twin.drawn_at == draws.get(result.sample_id))
        if receipt.assay:
            by_time[at].insert(0, receipt.assay)
        receipts.append(receipt)
    return receipts


def _ids_differ(assay: Assay, result: LabResult) -> bool:
    return bool(assay.sample_id and result.sample_id) and assay.sample_id.casefold() != result.sample_id.casefold()


def _same_sample(assay: Assay, result: LabResult, source: str, draws: Mapping[str, float]) -> bool:
    same_value, apart = math.isclose(assay.value, result.value, rel_tol=1e-4), abs(assay.drawn_at - result.drawn_at)
    if assay.sample_id and result.sample_id:
        # A lab's "id" may name the sampling point or the batch. Then each result has its own time and value.
        is_typed = "hand" in (assay.source, source) or assay.drawn_at == draws.get(result.sample_id)
        return not _ids_differ(assay, result) and (is_typed or same_value or apart < _CLOCK_SLACK)
    if (assay.source == "hand") == (source == "hand"):
        return False
    return apart < (_HAND_SLACK if same_value else _CLOCK_SLACK)


def _revise(assay: Assay, result: LabResult, source: str, keep_time: bool) -> Receipt:
    # The tolerance covers a result that has been through a 32-bit node.
    same_value = math.isclose(assay.value, result.value, rel_tol=1e-6)
    if source == "hand":
        if same_value and assay.decision != "retracted":
            return Receipt(result, "unchanged", assay)
        reason = f"assay {assay.id}, drawn {iso(assay.drawn_at)}, is this sample already; correct that assay instead"
        return Receipt(result, "refused", reason=reason)
    if assay.decision != "none":
        return Receipt(result, "unchanged", assay, f"an operator has {assay.decision} this assay")
    drawn_at = assay.drawn_at if keep_time or assay.source != source else round(result.drawn_at, 3)
    if same_value and drawn_at == assay.drawn_at:
        return Receipt(result, "unchanged", assay)
    revised = replace(assay, value=result.value, drawn_at=drawn_at, reported_at=max(assay.reported_at, drawn_at))
    return Receipt(result, "corrected", revised)
