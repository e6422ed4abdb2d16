"""Tries a sensor's LIMS query for `softsensor check`."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from softsensor.adapters.findings import Finding
from softsensor.adapters.lims.reading import read_recent
from softsensor.adapters.lims.settings import SqlAssays
from softsensor.core.times import rough_duration
from softsensor.errors import UserError


def diagnose_lims(sensor: str, lims: SqlAssays, plant_zone: ZoneInfo, now: float) -> Iterator[Finding]:
    subject = f"{sensor} LIMS"
    period = rough_duration(lims.look_back)
    try:
        found = read_recent(lims, plant_zone, now)
    except UserError as error:
        yield Finding.from_error(subject, error)
        return
    if found.unusable:
        cause, _, remedy = found.unusable_summary.rpartition("; ")
        yield Finding(subject, "warning", cause, remedy)
    if not found.results:
        yield Finding(subject, "warning", f"no result in the last {period}", "check query and parameters")
        return
    newest = found.results[-1]
    if newest.drawn_at > now:
        detail = f"a result was drawn {rough_duration(newest.drawn_at - now)} in the future"
        yield Finding(subject, "warning", detail, "set assay_sql.timezone to the zone of the database's times")
    else:
        # With its value and age, a person can tell a wrong analysis, unit or time zone.
        latest = f"the latest is {newest.value:g}, drawn {rough_duration(now - newest.drawn_at)} ago"
        yield Finding(subject, "ok", f"{len(found.results)} results in the last {period}; {latest}")
