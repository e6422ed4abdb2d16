"""One sensor's models, and the record of which has served when."""

from softsensor.adapters.store.records.records import Records
from softsensor.adapters.store.sensor.state import SensorState
from softsensor.core.effects import SaveModels
from softsensor.core.lifecycle.model import Model
from softsensor.core.records import AuditEntry, ModelRecord
from softsensor.errors import NotFoundError


class ModelArchive:
    def __init__(self, records: Records, sensor: str, state: SensorState) -> None:
        self._records = records
        self._sensor = sensor
        self._state = state

    def model(self, version: int) -> Model:
        """Raises UserError if it is missing or damaged."""
        if model := self._records.whole_model(self._sensor, version):
            return model
        raise NotFoundError(f"{self._sensor} has no model {version}; list the models to see their versions")

    def records(self, limit: int | None = None) -> list[ModelRecord]:
        """Newest first."""
        return self._records.models(self._sensor, limit)

    def versions_that_served(self) -> set[int]:
        return {activation.version for activation in self._records.activations(self._sensor)}

    def save(self, change: SaveModels, by: AuditEntry) -> None:
        """All or nothing."""
        with self._records.transaction():
            served_before = self._state.registry().serving
            if change.trained:
                self._records.add_model(self._sensor, change.trained)
            self._records.retire(self._sensor, change.retired)
            self._state.save_registry(change.registry)
            self._records.add_audit(by)
            if change.registry.serving != served_before:
                self._records.add_activation(self._sensor, by.at, change.registry.serving, by.action)
