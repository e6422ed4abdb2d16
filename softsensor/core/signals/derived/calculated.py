"""Inputs that are calculated from other signals.

They are never kept in an assay's window. Each is calculated from the window's tags whenever it is needed, so a changed
expression, a corrected lab value or a declared instrument change reaches it with nothing to redo.
"""

from collections.abc import Iterable

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.expressions import Columns, parse
from softsensor.core.signals.detectors.jumps import Jump
from softsensor.core.signals.readings import Quality, Readings
from softsensor.model import ABSURD
from softsensor.numerics.masks import any_of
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


def fill_in(settings: SensorSettings, signals: Readings) -> None:
    """Sets the calculated inputs. One with no value takes the quality of its first source that is not good."""
    names, quality = settings.signals, signals.quality
    good_values = by_name(names, signals.good_values)
    results = calculate(settings, good_values)
    for name, values in results.items():
        column = names.index(name)
        signals.values[:, column] = values
        quality[:, column] = Quality.GOOD.value
        has_no_value = np.isnan(values)
        if not any_of(has_no_value):
            continue
        expression = parse(settings.inputs[name].expression)
        unchecked = expression({**good_values, **results})
        cause = np.full(len(values), Quality.BAD, dtype=np.uint8)
        for source in reversed(expression.names):
            of_source = quality[:, names.index(source)]
            cause = np.where(of_source == Quality.GOOD.value, cause, of_source)
        cause[~np.isin(cause, _PASSED_ON)] = Quality.BAD
        cause[np.isfinite(unchecked)] = Quality.OUT_OF_RANGE
        signals.values[:, column] = unchecked
        quality[has_no_value, column] = cause[has_no_value]


def changes(settings: SensorSettings, columns: Columns, name: str, change: Floats | float) -> dict[str, Floats]:
    """How far each calculated input moves when one signal does."""
    before = calculate(settings, columns)
    after = calculate(settings, {**columns, name: columns[name] + change})
    return {result: after[result] - before[result] for result in before}


def passed_on(settings: SensorSettings, jump: Jump, after: Columns) -> list[Jump]:
    """The jumps that a tag's jump makes in the calculated inputs. `after` has each tag's reading just after it."""
    undone = changes(settings, after, jump.input, -jump.size)
    return [Jump(jump.at, name, -float(size)) for name, size in undone.items() if abs(size) > 0]
