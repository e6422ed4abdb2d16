"""Which model serves, which waits, and what operators have decided about them."""

from dataclasses import dataclass, replace

from softsensor.core.records import ModelRecord
from softsensor.errors import UserError

_LINEAGE_KEPT = 50


@dataclass(frozen=True)
class ModelRegistry:
    """Stored as JSON. A change returns a new roster, which takes effect once it is stored."""

    lineage: tuple[int, ...] = ()  # the versions that have served, the serving one last
    shadow: int = 0  # the version that waits for approval
    held: bool = False  # after a rollback
    out_of_service: bool = False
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
        roster = replace(
            self, latest=record.version, trained_on=trained_on, trained_assays=assays, verdict=record.verdict
        )
        if record.outcome == "promoted":
            return roster._serve(record.version)
        return replace(roster, shadow=record.version) if record.outcome == "shadow" else roster

    def approved(self, version: int) -> "ModelRegistry":
        self._check_waiting(version)
        return replace(self._serve(version), held=False)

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
        return replace(self, lineage=self.lineage[:-1], held=True)

    def released(self) -> "ModelRegistry":
        if not self.held:
            raise UserError("no rollback is being held, so retunes already run")
        return replace(self, held=False)
