"""The summaries as one page, with no script and nothing to fetch, so that it can be mailed or printed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from softsensor import __version__
from softsensor.commissioning.weekly.summary import SensorSummary
from softsensor.core.times import rough_duration
from softsensor.numerics.types import Floats

_WIDTH, _HEIGHT = 1000, 150
# The scale covers these percentiles of the values, so that the swings after a stop do not flatten the rest.
_SHOWN = (2, 98)
_MARGIN = 0.12


@dataclass(frozen=True)
class _Chart:
    """In the units of the drawing."""

    line: str  # an SVG path
    assays: list[tuple[float, float]]
    levels: list[tuple[float, float]]  # the height and the value of each spec limit; or of the range, with no spec


def render(summaries: Sequence[SensorSummary], start: float, end: float, zone: ZoneInfo, simulated: bool) -> str:
    pages = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {
        "number": lambda value: "–" if value is None else f"{float(f'{value:.3g}'):g}",
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
        "duration": rough_duration,
        "plant_time": lambda at: f"{datetime.fromtimestamp(at, zone):%Y-%m-%d %H:%M}",
        "chart": lambda summary: _chart(summary, start, end),
    }
    return pages.get_template("weekly.html").render(
        summaries=sorted(summaries, key=lambda summary: not summary.attention),
        start=start,
        end=end,
        zone=zone,
        simulated=simulated,
        version=__version__,
        width=_WIDTH,
        height=_HEIGHT,
    )


def _chart(summary: SensorSummary, start: float, end: float) -> _Chart | None:
    trend = summary.trend
    # Limits that go by grade are not drawn.
    spec = summary.settings.spec_of(None)
    has_value = ~np.isnan(trend.value)
    if not has_value.any():
        return None
    usual = np.percentile(trend.value[has_value], _SHOWN).tolist()
    limits = [limit for limit in (spec.low, spec.high) if limit is not None] if spec else []
    drawn_at, values = np.array([(assay.drawn_at, assay.value) for assay in summary.assays]).reshape(-1, 2).T
    shown = [*usual, *limits, *values.tolist()]
    low, high = min(shown), max(shown)
    margin = _MARGIN * (high - low) or 1.0

    def across(times: Floats) -> list[float]:
        return list(np.round(_WIDTH * (times - start) / (end - start), 1).tolist())

    def down(values: Floats) -> list[float]:
        share = (high + margin - values) / (high - low + 2 * margin)
        return list(np.round(_HEIGHT * share.clip(0, 1), 1).tolist())

    joins = np.append(False, has_value[:-1])[has_value].tolist()
    points = zip(joins, across(trend.times[has_value]), down(trend.value[has_value]), strict=True)
    levels = limits or [low, high]
    return _Chart(
        line="".join(f"{'L' if is_joined else 'M'}{x},{y}" for is_joined, x, y in points),
        assays=list(zip(across(drawn_at), down(values), strict=True)),
        levels=list(zip(down(np.array(levels)), levels, strict=True)),
    )
