"""From files to traces, and from a trace to times and values. Tag files and lab files share all of this."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from unicodedata import normalize

import numpy as np

from softsensor.adapters.files import vocabulary as words
from softsensor.adapters.files.cells import NUMBER
from softsensor.adapters.files.columns import fold
from softsensor.adapters.files.dates import date_order
from softsensor.adapters.files.labels import Rows
from softsensor.adapters.files.layout import Trace, traces
from softsensor.adapters.files.options import ReadOptions
from softsensor.adapters.files.sources import naming
from softsensor.adapters.files.summary import Summary
from softsensor.adapters.files.table import Table, TableReader
from softsensor.adapters.files.timelines import Timeline
from softsensor.adapters.files.zones import utc_seconds
from softsensor.errors import UserError
from softsensor.numerics.types import Floats

_PREFIXES = {"": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "m": 1e-3, "μ": 1e-6, "к": 1e3, "М": 1e6, "м": 1e-3}
_SHORT_SCALE = {"": 1.0, "K": 1e3, "Mil": 1e6, "Bil": 1e9}  # Grafana's


def _order(table: Table, tables: list[Table], options: ReadOptions) -> str:
    """Tables with the same header come from one system, so one of them can show the order for the rest."""
    try:
        return date_order(map(table.stamps, table.times), options)
    except UserError:
        alike = [other for other in tables if other.header.names == table.header.names]
        return date_order((other.stamps(at) for other in alike for at in other.times), options)


def _name_by_sheet(found: list[Trace]) -> None:
    """Sheets that follow each other in time continue a tag. Sheets that cover the same time are different things."""
    namesakes = defaultdict(list)
    for trace in found:
        namesakes[trace.name].append(trace)
    for group in (group for group in namesakes.values() if len({trace.table.sheet for trace in group}) > 1):
        walls = [trace.line.wall[trace.rows] for trace in group]
        spans = sorted(np.nanquantile(wall, [0.25, 0.75]).tolist() for wall in walls if not np.isnan(wall).all())
        if any(later[0] <= earlier[1] for earlier, later in pairwise(spans)):
            for trace in group:
                anonymous = not trace.name or trace.name in words.VALUE
                trace.name = trace.table.sheet if anonymous else f"{trace.name} ({trace.table.sheet})"
                trace.is_labelled = True


def read_traces(
    paths: Iterable[Path], options: ReadOptions, summary: Summary, growing: bool = False
) -> dict[Path, list[Trace]]:
    reader = TableReader(options, summary, growing)
    files = {path: reader.read(path) for path in dict.fromkeys(map(Path, paths))}
    tables = [table for own in files.values() for table in own]
    orders = []
    for table in tables:
        with naming(table.path):
            orders.append(_order(table, tables, options))
    found: dict[Path, list[Trace]] = {path: [] for path in files}
    for table, order in zip(tables, orders, strict=True):
        if order:
            summary.note(f"{table.path.name}: dates are read with the {order}")
        with naming(table.path):
            own = traces(table, order, options, summary)
        summary.skip("in a table with no dated numbers", 0 if own else table.rows)
        found[table.path] += own
    for path, own in found.items():
        if files[path] and not own and not growing:
            raise UserError(
                f"{path.name}: no column of numbers with dates was found; export the values with their times"
            )
        _name_by_sheet(own)
    return found


def seconds(line: Timeline, rows: Rows, options: ReadOptions, summary: Summary) -> Floats:
    return utc_seconds(line.wall[rows], line.offsets[rows], options.timezone, summary)


def skip_untimed(line: Timeline, rows: Rows, untimed: int, options: ReadOptions, summary: Summary) -> None:
    unreadable = min(untimed, int(np.isnan(line.wall[rows]).sum()))
    summary.skip("no readable time", unreadable)
    summary.skip(f"the clocks in {options.timezone} jumped over this time; check the time zone", untimed - unreadable)


def same_unit(one: str, other: str) -> bool:
    """Whether they differ only in spelling, as `degC` and `℃` do."""
    spelling = r"deg(rees?)?|[°º .]|(wt|w/w|mass|масс)(?=.*%)|(?<=%) ?(wt|w/w|mass|масс)|(?<=/h)r"
    return re.sub(spelling, "", fold(one)) == re.sub(spelling, "", fold(other))


def _is_short_scale(units: set[str]) -> bool:
    return len(units) > 1 and units <= set(_SHORT_SCALE)


def _scale(unit: str, to: str, units: set[str]) -> float:
    """NaN if the units differ by more than a prefix."""
    if _is_short_scale(units):
        return _SHORT_SCALE[unit]
    ratios = (
        own / other
        for prefix, own in _PREFIXES.items()
        for target, other in _PREFIXES.items()
        if unit.startswith(prefix) and unit != prefix and to == target + unit[len(prefix) :] and unit[-1] not in "23"
    )
    return next(ratios, 1.0 if not unit or same_unit(unit, to) else np.nan)


def values_and_unit(trace: Trace, summary: Summary) -> tuple[Floats, str]:
    """The values in one unit, with NaN for those of bad quality."""
    values, codes = trace.column.values[trace.rows], trace.column.codes[trace.rows]
    unit, numbers = trace.unit, ~np.isnan(values)
    if (codes[numbers] != NUMBER).any():
        spelt = trace.column.words
        counts = Counter({spelt[code]: count for code, count in enumerate(np.bincount(codes[numbers])) if count})
        known = {word for word in counts if word in _SHORT_SCALE or words.UNIT_OF_MEASURE.fullmatch(word)}
        known.add(counts.most_common(1)[0][0])
        usual = next((word for word, _ in counts.most_common() if word and word in known), "")
        known |= {word for word in counts if same_unit(word, usual)}
        target = normalize("NFKC", unit) if normalize("NFKC", unit) in known - {""} else usual
        scales = np.array([_scale(word, target, known) if word in known else np.nan for word in spelt])
        values = np.where(scales[codes] == 1, values, np.round(values * scales[codes], 12))
        unit = unit if _is_short_scale(known) else target or unit
        if np.isnan(values[numbers]).any():
            summary.note(f"{trace.name}: a number with a remark or in another unit counts as no value")
    return (values if trace.bad is None else np.where(trace.bad[trace.rows], np.nan, values)), unit
