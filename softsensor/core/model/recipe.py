"""A model's hyperparameters."""

from dataclasses import asdict, dataclass
from typing import Any

from softsensor.errors import UserError


@dataclass(frozen=True)
class Dynamics:
    dead_time: float
    lag: float
    weight: float


@dataclass(frozen=True)
class Recipe:
    C: float
    sigma: float
    dynamics: tuple[Dynamics, ...]

    def to_json(self) -> dict[str, Any]:
        return {"format": 0, "C": self.C, "sigma": self.sigma, "dynamics": [asdict(d) for d in self.dynamics]}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Recipe":
        try:
            return Recipe(stored["C"], stored["sigma"], tuple(Dynamics(**d) for d in stored["dynamics"]))
        except (KeyError, TypeError) as fault:
            raise UserError("the stored model is damaged; retrain") from fault
