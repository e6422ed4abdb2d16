"""Tells when a lab file may hold another analysis, or another unit, than the record that it is offered to."""

from collections.abc import Sequence
from statistics import median

# A few results can be typos, and the sensor holds those back one by one. More are a pattern.
_PATTERN = 3
# Results are far from the record if they miss its level by this many widths of its range,
_FAR_WIDTHS = 3.0
# and by this share of its level, since a short or steady record has hardly any width.
_FAR_SHARE = 0.25
# A correction is large if it moves an assay by more than this share of the level. Rounding moves it by less.
_LARGE_SHARE = 0.02


def doubt_about_values(
    values: Sequence[float],
    overlaps: Sequence[tuple[float, float]],
    record: Sequence[float],
    is_named_otherwise: bool,
) -> str:
    """Why the file needs a person's word, or "" if it does not.

    `values` are the file's new and changed results. `overlaps` has the record's value and the file's for each assay
    that both list. `record` has the assays drawn nearest to the file's. A file `is_named_otherwise` if it gives its
    analysis a name that nothing confirms; then a single far result is enough.
    """
    if not values or not record:
        return ""
    level = median(record)
    margin = max(_FAR_WIDTHS * _usual_width(record), _FAR_SHARE * abs(level))
    is_far = len(record) >= _PATTERN and abs(median(values) - level) > margin
    if is_far and (is_named_otherwise or len(values) >= _PATTERN):
        return f"its results are near {median(values):.4g}, and the assays so far are near {level:.4g}"
    contradicted = sum(abs(after - before) > _LARGE_SHARE * abs(before) for before, after in overlaps)
    if contradicted >= _PATTERN and contradicted > len(overlaps) / 2:
        return f"it contradicts {contradicted} of the {len(overlaps)} assays that it has in common with the record"
    return ""


def _usual_width(record: Sequence[float]) -> float:
    """The range without its outer tenths, so that a typo in the record does not widen it."""
    ordered = sorted(record)
    outer = max(len(ordered) // 10, 1) if len(ordered) > _PATTERN else 0
    return ordered[-1 - outer] - ordered[outer]
