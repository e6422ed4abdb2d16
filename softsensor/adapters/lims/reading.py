"""Reads a sensor's lab results from a LIMS database. The calls block."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, tzinfo
from math import inf
from zoneinfo import ZoneInfo

from softsensor.adapters.lims import rows
from softsensor.adapters.lims.database import fetch
from softsensor.adapters.lims.settings import SqlAssays
from softsensor.core.records import LabResult
from softsensor.core.times import iso
from softsensor.errors import UserError

_DAY = 86400.0
# The database compares `:start` and `:end` in a time zone that we do not know. No two zones are further apart.
_ZONE_MARGIN = 26 * 3600.0


@dataclass(frozen=True)
class SqlResults:
    results: list[LabResult]  # in order of draw time, and one for each sample
    unusable: list[str]  # for each row that was left out, the cause and the remedy

    @property
    def unusable_summary(self) -> str:
        """Empty if every row could be used."""
        if len(self.unusable) > 1:
            return f"{len(self.unusable)} results cannot be used: for one, {self.unusable[-1]}"
        return "".join(self.unusable)


def read_recent(lims: SqlAssays, plant_zone: ZoneInfo, now: float) -> SqlResults:
    """Every result within `look_back`. Draws in the future are included, since they show a wrong time zone."""
    return read_results(lims, plant_zone, now - lims.look_back, now + _DAY)


def read_results(lims: SqlAssays, plant_zone: ZoneInfo, start: float, end: float) -> SqlResults:
    """The results drawn from `start` to `end`."""
    zone = lims.zone(plant_zone)
    samples: defaultdict[tuple[float, str], list[LabResult]] = defaultdict(list)
    unusable = []
    for row in fetch(lims, _wall_clock(start - _ZONE_MARGIN, zone), _wall_clock(end + _ZONE_MARGIN, zone)):
        try:
            if not rows.is_pending(row) and start <= rows.draw_time(row, zone) <= end:
                result = rows.to_result(row, zone)
                samples[result.drawn_at, result.sample_id].append(result)
        except UserError as error:
            unusable.append(f"the row drawn {str(row['drawn_at'])[:40]} is left out, as {error}")
    results = []
    for (drawn_at, _), versions in sorted(samples.items()):
        latest = _last_reported(versions)
        if len({version.value for version in latest}) == 1:
            results.append(latest[0])
        else:
            unusable.append(
                f"the rows drawn {iso(drawn_at)} are left out, as their values differ;"
                " narrow the query to one analysis, or give reported_at or sample_id"
            )
    return SqlResults(results, unusable)


def _wall_clock(at: float, zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(max(at, 0), zone).replace(tzinfo=None)


def _last_reported(versions: list[LabResult]) -> list[LabResult]:
    """Some systems add a row for a correction, and keep the former one."""
    last = max(version.reported_at or -inf for version in versions)
    return [version for version in versions if (version.reported_at or -inf) == last]
