"""The stored form of which model serves, and of whether the sensor is in service."""

from typing import Literal

from softsensor.adapters.store.formats.versions import Format, parse
from softsensor.core.lifecycle.registry import ModelRegistry


class _Versions(Format):
    """The fields that every format has."""

    lineage: tuple[int, ...]
    shadow: int
    latest: int
    trained_on: str
    trained_assays: int
    verdict: str


class _Registry1(_Versions):
    held: bool
    out_of_service: bool

    def upgraded(self) -> "_Registry2":
        versions = {name: getattr(self, name) for name in _Versions.model_fields}
        return _Registry2(**versions, pinned=self.held, was_out_of_service=self.out_of_service)


class _Registry2(_Versions):
    format: Literal[2] = 2
    pinned: bool
    # Format 1 said this here. It counts until the service has an entry of its own.
    was_out_of_service: bool = False


class _Service1(Format):
    in_service: bool


def dump_registry(registry: ModelRegistry) -> str:
    return _Registry2(
        lineage=registry.lineage,
        shadow=registry.shadow,
        pinned=registry.pinned,
        latest=registry.latest,
        trained_on=registry.trained_on,
        trained_assays=registry.trained_assays,
        verdict=registry.verdict,
    ).dump()


def load_registry(text: str) -> ModelRegistry:
    stored = _parse(text)
    return ModelRegistry(
        lineage=stored.lineage,
        shadow=stored.shadow,
        pinned=stored.pinned,
        latest=stored.latest,
        trained_on=stored.trained_on,
        trained_assays=stored.trained_assays,
        verdict=stored.verdict,
    )


def dump_service(in_service: bool) -> str:
    return _Service1(in_service=in_service).dump()


def load_service(text: str | None, registry_text: str | None) -> bool:
    """Whether the sensor is in service."""
    if text:
        return parse(text, "the record of whether the sensor is in service", _Service1).in_service
    return not (registry_text and _parse(registry_text).was_out_of_service)


def _parse(text: str) -> _Registry2:
    return parse(text, "the record of which model serves", _Registry2, older=(_Registry1,))
