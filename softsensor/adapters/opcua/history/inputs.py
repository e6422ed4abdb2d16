"""A sensor's inputs as the history of their servers gives them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from softsensor.adapters.opcua.history.download import History, HistorySource
from softsensor.core.settings import GRADE, SensorSettings
from softsensor.core.signals.history import window_step
from softsensor.core.signals.readings import Quality, Readings

_ROWS_PER_STEP = 4


@dataclass(frozen=True)
class InputHistory:
    readings: Readings  # on a regular grid inside the period, not yet screened
    records: dict[str, History]  # by input, for those that were asked for

    @property
    def coverage(self) -> dict[str, str]:
        """Each input's, in words."""
        words = {name: f"{record.coverage:.0%} covered" for name, record in self.records.items()}
        for name, record in self.records.items():
            if record.problem:
                words[name] += f" ({record.problem})"
        return words


async def server_history(
    sources: Mapping[str, HistorySource], settings: SensorSettings, start: float, end: float
) -> InputHistory:
    """`sources` are by server name. An input on any other server is missing throughout."""
    records: dict[str, History] = {}
    for server, source in sources.items():
        if nodes := {name: tag.node for name, tag in settings.read_tags.items() if tag.server == server and tag.node}:
            found = await source(list(dict.fromkeys(nodes.values())), start, end)
            records |= {name: found[node] for name, node in nodes.items()}
    if settings.grade and GRADE in records:
        records[GRADE] = records[GRADE].as_grade or records[GRADE]
    # A server records changes only, and rows on a grid tell a steady value from a gap.
    period = max(settings.sample_period, window_step(settings) / _ROWS_PER_STEP)
    grid = period * np.arange(start // period + 1, np.ceil(end / period))
    values = np.full((len(grid), len(settings.read_tags)), np.nan)
    quality = np.full(values.shape, Quality.MISSING, np.uint8)
    for column, (name, tag) in enumerate(settings.read_tags.items()):
        if record := records.get(name):
            latest = np.searchsorted(record.times, grid, side="right") - 1
            has_begun = latest >= 0
            values[has_begun, column] = record.values[latest[has_begun]] * tag.scale
            quality[has_begun, column] = record.quality[latest[has_begun]]
    return InputHistory(Readings(grid, values, quality), records)
