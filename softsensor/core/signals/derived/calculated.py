"""Inputs that are calculated from other signals.

They are never kept in an assay's window. Each is calculated from the window's tags whenever it is needed, so a changed
expression, a corrected lab value or a declared instrument change reaches it with nothing to redo.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.expressions import Columns, parse
from softsensor.core.signals.detectors.jumps import Jump
from softsensor.core.signals.readings import Codes, Quality
from softsensor.model import ABSURD
from softsensor.numerics.types import Floats

# The other marks describe a tag's own value. A ratio has not fallen to zero because its divisor has, so it is bad.
_PASSED_ON = (Quality.MISSING, Quality.STALE, Quality.FROZEN, Quality.MAINTENANCE)


def by_name(names: Iterable[str], values: Floats) -> dict[str, Floats]:
    """The columns of values that are shaped (..., names)."""
    return {name: values[..., column] for column, name in enumerate(names)}


def calculate(settings: SensorSettings, columns: Columns) -> dict[str, Floats]:
    """Each calculated input whose sources are among the columns. NaN is a value that is not good."""
    known = dict(columns)
    results = {}
    for name in settings.calculation_order:
        tag = settings.inputs[name]
        expression = parse(tag.expression)
        if all(source in known for source in expression.names):
            low, high = tag.valid_range or (-ABSURD, ABSURD)
            values = expression(known)
            known[name] = results[name] = np.where((values < low) | (values > high), np.nan, values)
    return results


def with_quality(
    settings: SensorSettings, good_values: Columns, quality: dict[str, Codes]
) -> Iterator[tuple[str, Floats, Codes]]:
    """Each calculated input. One that has no value takes the quality of its first source that is not good."""
    results = calculate(settings, good_values)
    known = {**good_values, **results}
    quality = dict(quality)
    for name, values in results.items():
        if np.isfinite(values).all():
            quality[name] = np.full(len(values), Quality.GOOD.value, dtype=np.uint8)
            yield name, values, quality[name]
            continue
        expression = parse(settings.inputs[name].expression)
        unchecked = expression(known)
        cause = np.full(len(values), Quality.BAD, dtype=np.uint8)
        for source in reversed(expression.names):
            cause = np.where(quality[source] == Quality.GOOD, cause, quality[source])
        cause[~np.isin(cause, _PASSED_ON)] = Quality.BAD
        cause[np.isfinite(unchecked)] = Quality.OUT_OF_RANGE
        quality[name] = np.where(np.isnan(values), cause, np.uint8(Quality.GOOD))
        yield name, unchecked, quality[name]


def changes(settings: SensorSettings, columns: Columns, name: str, change: Floats | float) -> dict[str, Floats]:
    """How far each calculated input moves when one signal does."""
    before = calculate(settings, columns)
    after = calculate(settings, {**columns, name: columns[name] + change})
    return {result: after[result] - before[result] for result in before}


def passed_on(settings: SensorSettings, jump: Jump, after: Columns) -> list[Jump]:
    """The jumps that a tag's jump makes in the calculated inputs. `after` has each tag's reading just after it."""
    undone = changes(settings, after, jump.input, -jump.size)
    return [Jump(jump.at, name, -float(size)) for name, size in undone.items() if abs(size) > 0]
