"""Puts tags that have times of their own on one time axis."""

import numpy as np

from softsensor.core.signals.readings import Quality, Readings, TagSeries
from softsensor.numerics.types import Floats


def align(series: list[TagSeries], times: Floats | None = None, most_cells: float = np.inf) -> Readings:
    """Puts tags on one time axis. A value is carried forward to its tag's next one, and is never interpolated.

    Tags that each have their own times multiply the rows. Past `most_cells`, only every n-th row is made, which
    still leaves as many as the busiest tag has.
    """
    if times is None:
        axes = list({id(tag.times): tag.times for tag in series}.values())
        times = np.unique(np.concatenate(axes)) if len(axes) > 1 else axes[0]
        if (every := int(len(times) / max(most_cells / len(series), *map(len, axes), 1))) > 1:
            times = times[(len(times) - 1) % every :: every]
    values = np.empty((len(times), len(series)))
    for column, tag in enumerate(series):
        rows = slice(1, None) if tag.times is times else np.searchsorted(tag.times, times, side="right")
        values[:, column] = np.append(np.nan, tag.values)[rows]
    return Readings(times, values, np.isnan(values).astype(np.uint8) * np.uint8(Quality.BAD))
