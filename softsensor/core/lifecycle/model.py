"""A trained model, and whether it still suits the sensor."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from softsensor.core.records import ModelRecord, PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.derived.expressions import parse
from softsensor.core.signals.history import PlausibleRanges
from softsensor.core.signals.plant_events import rescalings
from softsensor.model import Hyperparameters

# A reading is implausible when it is both so many of the input's spans outside that span, and would move the product
# by so many of its standard deviations.
_IMPLAUSIBLE_SPANS = 3.0
_IMPLAUSIBLE_EFFECT = 10.0


@dataclass(frozen=True)
class Model:
    record: ModelRecord
    hyperparameters: Hyperparameters


def settings_digest(settings: SensorSettings) -> str:
    """Stands for the settings that a model depends on. It is stored, so the same settings always give the same one."""
    inputs = sorted((name, tag.dead_time, tag.lag, tag.expected_sign) for name, tag in settings.inputs.items())
    parts: list[object] = [inputs, settings.lag_range, settings.kernel]
    # These are added only where they are used, so that a sensor of plain tags keeps the digest that it has.
    parts += sorted((name, parse(tag.expression).meaning) for name, tag in settings.inputs.items() if tag.expression)
    parts += sorted(settings.lab_inputs)
    if settings.grade:
        parts.append("grades")
    return hashlib.sha256(repr(tuple(parts)).encode()).hexdigest()[:16]


def is_rescaled(record: ModelRecord, settings: SensorSettings, events: Sequence[PlantEvent]) -> bool:
    """Whether an instrument change, declared or cancelled since training, moves an input off the model's scale."""
    for change in set(record.rescalings).symmetric_difference(rescalings(events)):
        if change.input in settings.resting_on(settings.calculation_order) - {*settings.calculation_order}:
            # How far that moves a calculated input is not known.
            return True
        response = record.responses.get(change.input)
        if response is None or response.span is None:
            continue
        low, high = response.span
        largest_move = max(abs((change.gain - 1) * reading + change.offset) for reading in response.span)
        if largest_move > (high - low) / 2:
            return True
    return False


def plausible_ranges(model: Model | None, settings: SensorSettings, events: Sequence[PlantEvent]) -> PlausibleRanges:
    """For each input, the readings that the model could believe. A `valid_range` takes the place of this.

    Beyond them, the input's gain would put the product far outside anything that it has done. Such a reading is in
    another unit, or another tag's. It is left out, also of training, or the next retune would come to believe it.
    """
    if model is None or is_rescaled(model.record, settings, events):
        return {}
    ranges = {}
    for name, response in model.record.responses.items():
        if name in settings.inputs and not settings.inputs[name].valid_range and response.span and response.gain:
            low, high = response.span
            for_the_product = _IMPLAUSIBLE_EFFECT * model.hyperparameters.units.spread / abs(response.gain)
            margin = max(_IMPLAUSIBLE_SPANS * (high - low), for_the_product)
            ranges[name] = low - margin, high + margin
    return ranges
