"""Estimates a product's concentration from plant tags between lab assays."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from softsensor.notebook.backtesting import backtest
    from softsensor.notebook.estimator import LSSVMRegressor as LSSVMRegressor
    from softsensor.notebook.sensor import Sensor
    from softsensor.numerics.tuning import tune

# LSSVMRegressor is left out, as `import *` would then need scikit-learn.
__all__ = ["Sensor", "backtest", "tune"]
__version__ = "0.2.0"

_MODULES = {
    "LSSVMRegressor": "softsensor.notebook.estimator",
    "Sensor": "softsensor.notebook.sensor",
    "backtest": "softsensor.notebook.backtesting",
    "tune": "softsensor.numerics.tuning",
}


def __getattr__(name: str) -> object:
    # Lazy, so that quick commands do not wait for numpy.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'softsensor' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
