"""Estimates a product's concentration from plant tags between lab assays."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from softsensor.numerics.tuning import tune

__all__ = ["tune"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    # Lazy, so that quick commands do not wait for numpy.
    if name == "tune":
        from softsensor.numerics.tuning import tune

        return tune
    raise AttributeError(f"module 'softsensor' has no attribute {name!r}")
