"""Which model serves, which waits, and what operators have decided about them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from softsensor.core.records import ModelRecord
from softsensor.errors import UserError

_LINEAGE_KEPT = 50


@dataclass(frozen=True)
class ModelRegistry:
    """A change returns a new registry, which takes effect once it is stored."""

    lineage: tuple[int, ...] = ()  # the versions that have served, the serving one last
    shadow: int = 0  # the version that waits for approval
    pinned: bool = False  # after a rollback, no retune replaces the serving model
    latest: int = 0  # the last version trained, with what it was trained on and what became of it
    trained_on: str = ""
    trained_assays: int = 0
    verdict: str = ""

    @property
    def serving(self) -> int:
        return self.lineage[-1] if self.lineage else 0

    def _serve(self, version: int) -> "ModelRegistry":
        return replace(self, lineage=(*self.lineage, version)[-_LINEAGE_KEPT:], shadow=0)

    def after_training(self, record: ModelRecord, trained_on: str, assays: int) -> "ModelRegistry":
        registry = replace(
            self, latest=record.version, trained_on=trained_on, trained_assays=assays, verdict=record.verdict
        )
        if record.outcome == "promoted":
            return registry._serve(record.version)
        return replace(registry, shadow=record.version) if record.outcome == "shadow" else registry

    def approved(self, version: int) -> "ModelRegistry":
        self._check_waiting(version)
        return replace(self._serve(version), pinned=False)

    def declined(self, version: int) -> "ModelRegistry":
        self._check_waiting(version)
        return replace(self, shadow=0, verdict=f"An engineer declined model {version}.")

    def _check_waiting(self, version: int) -> None:
        if not self.shadow:
            raise UserError("no model is waiting for approval; retrain to get one")
        if version != self.shadow:
            raise UserError(f"model {version} is not waiting for approval; model {self.shadow} is, so look at that one")

    def rolled_back(self) -> "ModelRegistry":
        if len(self.lineage) < 2:
            raise UserError("there is no earlier model to go back to; take the sensor out of service instead")
        return replace(self, lineage=self.lineage[:-1], pinned=True)

    def released(self) -> "ModelRegistry":
        if not self.pinned:
            raise UserError("no rollback is being held, so retunes already run")
        return replace(self, pinned=False)


# One of the registry's methods, such as `ModelRegistry.rolled_back`. It raises UserError if it cannot be done.
ModelDecision = Callable[[ModelRegistry], ModelRegistry]
