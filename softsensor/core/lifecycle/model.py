"""A trained model, and whether it still suits the sensor."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from softsensor.core.records import ModelRecord, PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.plant_events import rescalings
from softsensor.model import Hyperparameters


@dataclass(frozen=True)
class Model:
    record: ModelRecord
    hyperparameters: Hyperparameters


def settings_digest(settings: SensorSettings) -> str:
    """Stands for the settings that a model depends on. It is stored, so the same settings always give the same one."""
    inputs = sorted((name, tag.dead_time, tag.lag, tag.expected_sign) for name, tag in settings.inputs.items())
    return hashlib.sha256(repr((inputs, settings.lag_range, settings.kernel)).encode()).hexdigest()[:16]


def is_rescaled(record: ModelRecord, events: Sequence[PlantEvent]) -> bool:
    """Whether an instrument change, declared or cancelled since training, moves an input off the model's scale."""
    for change in set(record.rescalings).symmetric_difference(rescalings(events)):
        response = record.responses.get(change.input)
        if response is None or response.span is None:
            continue
        low, high = response.span
        largest_move = max(abs((change.gain - 1) * reading + change.offset) for reading in response.span)
        if largest_move > (high - low) / 2:
            return True
    return False
