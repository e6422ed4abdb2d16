"""Which model serves and which fit is in use, when a retune is worth running, and what becomes of its result."""

from collections.abc import Sequence
from dataclasses import replace

from softsensor.core.assays.snapshot import TrainingSnapshot
from softsensor.core.lifecycle.model import Model, is_rescaled, settings_digest
from softsensor.core.lifecycle.portable import ChallengeJob
from softsensor.core.lifecycle.refit import Fitted
from softsensor.core.lifecycle.registry import ModelRegistry
from softsensor.core.lifecycle.retune import RetuneJob, RetuneResult
from softsensor.core.records import PlantEvent
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.candidates import InputChoice, narrowed
from softsensor.core.signals.plant_events import rescalings
from softsensor.errors import UserError

# A young model does not wait for the schedule once it has half as many assays again.
OUTGROWN = 1.5


class Lifecycle:
    def __init__(
        self, settings: SensorSettings, registry: ModelRegistry, model: Model | None, choice: InputChoice | None = None
    ) -> None:
        self._settings = settings
        self._choice = choice
        self._digest = settings_digest(settings)
        self.registry = registry
        self.model = model  # the one that the next refit uses
        self.fitted = Fitted()
        self.refit_failed = False
        self.retune_is_urgent = False  # whether to retune without waiting for the schedule
        self._changes_of_model = 0
        # If the store cannot read the serving model, the same assays are worth training on again.
        self._model_is_lost = model is None and registry.serving > 0

    def take_fit(self, fitted: Fitted) -> None:
        self.fitted = fitted
        self.refit_failed = False
        self.retune_is_urgent = self._needs_a_model() and not self.why_not_retune()

    def note_failed_refit(self) -> None:
        self.refit_failed = True
        self.retune_is_urgent = self._needs_a_model() and not self.why_not_retune()

    def adopt(self, registry: ModelRegistry, serving: Model | None) -> None:
        if registry.serving != self.registry.serving:
            self._changes_of_model += 1
            self.model = serving
        if registry.latest != self.registry.latest:
            self._model_is_lost = False
        self.registry = registry
        self.retune_is_urgent = False

    def fit_is_outdated(self, events: Sequence[PlantEvent]) -> bool:
        """Whether the settings or an instrument have changed since the model in use was trained."""
        return self.fitted.model is not None and not self._suits(self.fitted.model, events)

    def why_not_retune(self) -> str:
        """Empty when a retune could change something."""
        registry, fitted = self.registry, self.fitted
        if registry.pinned:
            return f"Model {registry.serving} is held after a rollback. Release it to retune."
        if fitted.paired < self._settings.min_assays:
            return f"Too few assays to train: {fitted.paired} of {self._settings.min_assays}."
        if fitted.fit and fitted.fit.disagreement.waits_for_a_person:
            return "The last assays are far outside all that the product has done. Force one in, or retract them."
        is_same_data = registry.trained_on == self._training_key(fitted.digest, fitted.events)
        if is_same_data and not self._model_is_lost:
            return f"Nothing has changed since model {registry.latest} was trained."
        return ""

    def plan_retune(self, snapshot: TrainingSnapshot, at: float) -> RetuneJob:
        snapshot = replace(snapshot, offsets=self.fitted.offsets)
        version = self.registry.latest + 1
        return RetuneJob(snapshot, self._rival(snapshot), version, at, self._changes_of_model, self._choice)

    def plan_challenge(self, snapshot: TrainingSnapshot, offered: Model) -> ChallengeJob:
        """Raises UserError if the model cannot be tried."""
        registry, paired, needed = self.registry, self.fitted.paired, self._settings.min_assays
        if registry.pinned:
            raise UserError(f"model {registry.serving} is held after a rollback; release it, and import again")
        if paired < needed:
            raise UserError(f"only {paired} of the {needed} assays that a model needs have tags; lower min_assays")
        rival = self._rival(snapshot)
        if rival and rival.hyperparameters == offered.hyperparameters:
            raise UserError(f"this model serves already, as model {registry.serving}; there is nothing to import")
        return ChallengeJob(replace(snapshot, offsets=self.fitted.offsets), offered, rival, registry.latest + 1)

    def has_overtaken(self, job: RetuneJob) -> bool:
        """Whether the models or the settings have changed since the job was planned."""
        models_changed = job.changes_of_model != self._changes_of_model or job.version <= self.registry.latest
        return models_changed or job.snapshot.settings is not self._settings

    def judge(self, job: RetuneJob, result: RetuneResult, at: float, seconds: float) -> tuple[Model, ModelRegistry]:
        """The new model with its verdict, and the registry that follows. Neither takes effect until `adopt`."""
        record = replace(result.model.record, trained_at=at, seconds=seconds)
        return self._enter(replace(result.model, record=record), result, job.snapshot)

    def judge_import(self, job: ChallengeJob, result: RetuneResult, at: float) -> tuple[Model, ModelRegistry]:
        """As `judge`. A model that is turned down leaves the sensor's own retunes as due as they were."""
        record = replace(result.model.record, trained_at=at)
        if record.outcome == "rejected":
            return replace(result.model, record=record), replace(self.registry, latest=record.version)
        return self._enter(replace(result.model, record=record), result, job.snapshot)

    def _enter(self, model: Model, result: RetuneResult, snapshot: TrainingSnapshot) -> tuple[Model, ModelRegistry]:
        record = model.record
        if record.outcome == "promoted" and self._settings.approval:
            record = replace(record, outcome="shadow", verdict=f"{record.verdict} It waits for an engineer's approval.")
        assays_left = min(len(self.fitted.outcomes.keys() - result.retired), self.fitted.paired)
        trained_on = self._training_key(result.digest, snapshot.events)
        return replace(model, record=record), self.registry.after_training(record, trained_on, assays_left)

    def _rival(self, snapshot: TrainingSnapshot) -> Model | None:
        return self.model if self.model and self._suits(self.model, snapshot.events) else None

    def _needs_a_model(self) -> bool:
        lacks_one = self.model is None or not self._suits(self.model, self.fitted.events)
        is_outgrown = self.fitted.paired >= OUTGROWN * self.registry.trained_assays
        return (lacks_one and not self.registry.shadow) or is_outgrown

    def _suits(self, model: Model, events: Sequence[PlantEvent]) -> bool:
        digest = settings_digest(narrowed(self._settings, model.record.inputs)) if self._choice else self._digest
        return model.record.settings_digest == digest and not is_rescaled(model.record, self._settings, events)

    def _training_key(self, data_digest: str, events: Sequence[PlantEvent]) -> str:
        """Stands for all that a retune depends on."""
        changes = map(tuple, rescalings(events))
        parts = data_digest, self._digest, self._settings.tuner, self._settings.seed, *changes
        return " ".join(map(str, parts))
