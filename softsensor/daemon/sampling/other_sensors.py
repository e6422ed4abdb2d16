"""One sensor's value as a tag of another."""

from graphlib import CycleError, TopologicalSorter
from math import nan

from softsensor.adapters.opcua.values import TagValue
from softsensor.adapters.store.sensor.published import fresh_for
from softsensor.core.records import Status
from softsensor.core.signals.readings import Quality
from softsensor.daemon.sampling.link import Link
from softsensor.daemon.sensor.runner import SensorRunner


def in_order_of_use(links: list[Link]) -> list[Link]:
    """Each sensor comes after those whose values it uses, so that it gets their values of the same moment."""
    by_name = {link.runner.name: link for link in links}
    uses = {name: link.settings.other_sensors for name, link in by_name.items()}
    try:
        return [by_name[name] for name in TopologicalSorter(uses).static_order() if name in by_name]
    except CycleError:
        # Sensors are reloaded one by one, so old and new settings can form a circle for a moment.
        return links


def value_of(sensor: SensorRunner | None, at: float) -> TagValue:
    """Only a value whose status is good counts."""
    if sensor is None or sensor.latest is None:
        return TagValue(nan, Quality.MISSING, "that sensor has no value yet")
    prediction = sensor.latest.sample.prediction
    if at - prediction.at > fresh_for(sensor.settings):
        return TagValue(nan, Quality.STALE, "that sensor has stopped sampling")
    if prediction.status is not Status.GOOD or prediction.value is None:
        return TagValue(nan, Quality.BAD, f"that sensor's status is {prediction.status.value}")
    return TagValue(prediction.value, Quality.GOOD)
