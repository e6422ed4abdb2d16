"""A sensor's inputs as the server's history gives them."""

import numpy as np

from softsensor.adapters.opcua.connection import PlantConnection
from softsensor.adapters.opcua.history import history
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.history import window_step
from softsensor.core.signals.readings import Quality, Readings, TagSeries
from softsensor.core.signals.watch import align

_ROWS_PER_STEP = 4


async def server_history(
    connection: PlantConnection, settings: SensorSettings, start: float, end: float
) -> tuple[Readings, dict[str, str]]:
    """The inputs on a regular grid inside the period, not yet screened, and each one's coverage in words."""
    found = await history(connection, [tag.node for tag in settings.inputs.values()], start, end)
    series = [TagSeries(found[tag.node].times, found[tag.node].values * tag.scale) for tag in settings.inputs.values()]
    # A server records changes only, and rows on a grid tell a steady value from a gap.
    period = max(settings.sample_period, window_step(settings) / _ROWS_PER_STEP)
    grid = period * np.arange(start // period + 1, np.ceil(end / period))
    coverage = {
        name: f"{found[tag.node].coverage:.0%} covered" + (found[tag.node].problem and f" ({found[tag.node].problem})")
        for name, tag in settings.inputs.items()
    }
    codes = [
        TagSeries(found[tag.node].times, found[tag.node].quality.astype(float)) for tag in settings.inputs.values()
    ]
    quality = np.nan_to_num(align(codes, grid).values, nan=Quality.BAD).astype(np.uint8)
    return Readings(grid, align(series, grid).values, quality), coverage
