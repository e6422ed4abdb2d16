"""The stored form of a model's hyperparameters."""

from typing import Any

from softsensor.model import Hyperparameters


def to_stored(hyperparameters: Hyperparameters) -> dict[str, Any]:
    return hyperparameters.to_json()


def from_stored(stored: dict[str, Any]) -> Hyperparameters:
    """Raises UserError if it is damaged, or from a newer release."""
    return Hyperparameters.from_json(stored)
