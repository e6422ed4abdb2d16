"""Assays from a pair of nodes that do not change at the same instant."""

import contextlib
from datetime import UTC, datetime, tzinfo

from softsensor.adapters.opcua.settings import AssayNodes
from softsensor.adapters.opcua.values import TagValue
from softsensor.core.records import LabResult

BRIEF_SETTLE = 1.0  # when both nodes have changed
LATEST_TIME = 3600.0  # how long after its value a draw time may still come
_YEAR_2100 = 4_102_444_800


class AssayNodeReader:
    """Gives each settled pair once. A result whose draw time was given before is a correction."""

    def __init__(self, nodes: AssayNodes, zone: tzinfo = UTC) -> None:
        self.node_ids = (nodes.value_node, nodes.time_node)
        self.problem = ""
        self._settle = nodes.settle
        self._zone = zone  # of a draw time that comes as text with no offset
        self._given: LabResult | None = None
        self._seen: LabResult | None = None
        self._seen_since = 0.0
        self._corrected: tuple[LabResult, float] | None = None  # what a lone new value replaced, and when it came

    def update(self, value: TagValue, time: TagValue, now: float) -> LabResult | None:
        """Call it at each sample, with the values of `node_ids` from one read."""
        pair = self._pair(value, time)
        if pair is None:
            self._seen = None
            return None
        if pair != self._seen:
            owed = self._overtaken(pair) or self._undo_correction(pair, now)
            self._seen, self._seen_since = pair, now
            return owed
        self._seen_since = min(self._seen_since, now)  # the clock may step back
        wait = min(BRIEF_SETTLE, self._settle) if _differ_in_both(pair, self._given) else self._settle
        if pair == self._given or now - self._seen_since < wait:
            return None
        return self._give(pair)

    def _give(self, pair: LabResult) -> LabResult:
        given, self._given = self._given, pair
        self._corrected = (given, self._seen_since) if given and given.drawn_at == pair.drawn_at else None
        return pair

    def _overtaken(self, pair: LabResult) -> LabResult | None:
        """A pair that had no time to settle is whole if a wholly new one follows it."""
        seen = self._seen
        is_new = seen and (self._given is None or seen.drawn_at != self._given.drawn_at)
        return self._give(seen) if seen and is_new and _differ_in_both(pair, seen) else None

    def _undo_correction(self, pair: LabResult, now: float) -> LabResult | None:
        """What looked like a correction was the next assay's value, if that assay's draw time now follows it."""
        if self._corrected is None or self._given is None:
            return None
        original, changed_at = self._corrected
        is_its_time = pair.value == self._given.value and original.drawn_at != pair.drawn_at <= changed_at
        if not is_its_time or now - changed_at > LATEST_TIME:
            return None
        self._given, self._corrected = original, None
        return original

    def _pair(self, value: TagValue, time: TagValue) -> LabResult | None:
        drawn_at = _draw_time(time.raw, self._zone)
        # A result that was entered by hand is often marked as overridden, and is an assay like any other.
        if not value.has_number:
            self.problem = f"assay value {self.node_ids[0]}: {value.problem}"
        elif drawn_at is None:
            fault = time.problem if time.raw is None else "is not a DateTime, ISO 8601 text or seconds since 1970"
            self.problem = f"assay draw time {self.node_ids[1]}: {fault}"
        else:
            self.problem = ""
            return LabResult(drawn_at, value.number)
        return None


def _differ_in_both(pair: LabResult, other: LabResult | None) -> bool:
    return other is not None and pair.drawn_at != other.drawn_at and pair.value != other.value


def _draw_time(raw: object, zone: tzinfo) -> float | None:
    if isinstance(raw, str):
        with contextlib.suppress(ValueError):
            raw = datetime.fromisoformat(raw.strip()) if ":" in raw or "T" in raw else float(raw)
    if isinstance(raw, datetime) and 1970 <= raw.year <= 2100:
        raw = raw.replace(tzinfo=raw.tzinfo or zone).timestamp()
    # An unset node holds 0 or the year 1601; a smaller number is a counter, a spreadsheet's date or 20240131.
    return round(float(raw), 3) if isinstance(raw, int | float) and 1e8 < raw < _YEAR_2100 else None
