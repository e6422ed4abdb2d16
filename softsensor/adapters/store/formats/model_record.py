"""The stored form of a retune's record, with its hyperparameters."""

from typing import Any, Literal

from softsensor.adapters.store.formats import hyperparameters
from softsensor.adapters.store.formats.versions import Format, parse
from softsensor.core.lifecycle.model import Model
from softsensor.core.records import InputResponse, ModelRecord, Rescaling


class _Retune(Format):
    """The fields that every format has."""

    version: int
    trained_at: float
    inputs: tuple[str, ...]
    step: float
    seed: int
    assays: int
    C: float
    sigma: float
    outcome: Literal["promoted", "rejected", "shadow"]
    verdict: str
    error: float | None
    serving_error: float | None
    seconds: float


class _Response1(Format):
    dead_time: float
    lag: float
    weight: float
    gain: float


class _Response2(_Response1):
    span: tuple[float, float] | None


class _Details1(Format):
    setup: str
    tuner: str
    inputs: dict[str, _Response1]
    rescalings: list[tuple[int, str, float, float]]
    spans: dict[str, tuple[float, float]]
    convergence: list[float]


class _Record1(_Retune):
    recipe: dict[str, Any]
    details: _Details1

    def upgraded(self) -> "_Record2":
        details = self.details
        return _Record2(
            **_common_fields(self),
            tuner=details.tuner,
            settings_digest=details.setup,
            rescalings=details.rescalings,
            responses={
                name: _Response2(**response.model_dump(), span=details.spans.get(name))
                for name, response in details.inputs.items()
            },
            convergence=details.convergence,
            hyperparameters=self.recipe,
        )


class _Record2(_Retune):
    format: Literal[2] = 2
    tuner: str
    settings_digest: str
    rescalings: list[tuple[int, str, float, float]]
    responses: dict[str, _Response2]
    convergence: list[float]
    hyperparameters: dict[str, Any]  # it has a format of its own


def dump_model(model: Model) -> str:
    record = model.record
    return _Record2(
        **_common_fields(record),
        tuner=record.tuner,
        settings_digest=record.settings_digest,
        rescalings=[(change.event_id, change.input, change.gain, change.offset) for change in record.rescalings],
        responses={
            name: _Response2(dead_time=one.dead_time, lag=one.lag, weight=one.weight, gain=one.gain, span=one.span)
            for name, one in record.responses.items()
        },
        convergence=list(record.convergence),
        hyperparameters=hyperparameters.to_stored(model.hyperparameters),
    ).dump()


def load_record(text: str) -> ModelRecord:
    """The record stays readable even if its hyperparameters are not."""
    return _record(_parse(text))


def load_model(text: str) -> Model:
    """Raises UserError if it is damaged."""
    stored = _parse(text)
    return Model(_record(stored), hyperparameters.from_stored(stored.hyperparameters))


def _parse(text: str) -> _Record2:
    return parse(text, "a stored model", _Record2, older=(_Record1,))


def _common_fields(source: _Retune | ModelRecord) -> dict[str, Any]:
    return {name: getattr(source, name) for name in _Retune.model_fields}


def _record(stored: _Record2) -> ModelRecord:
    return ModelRecord(
        **_common_fields(stored),
        tuner=stored.tuner,
        settings_digest=stored.settings_digest,
        rescalings=tuple(Rescaling(*change) for change in stored.rescalings),
        responses={
            name: InputResponse(one.dead_time, one.lag, one.weight, one.gain, one.span)
            for name, one in stored.responses.items()
        },
        convergence=tuple(stored.convergence),
    )
