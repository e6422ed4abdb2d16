"""The LSSVM's leave-one-out error over (log₁₀ C, log₁₀ σ), as an objective that is cheap for a whole population."""

from softsensor.numerics.surface.exact import leave_one_out
from softsensor.numerics.surface.low_rank import low_rank_leave_one_out

__all__ = ["leave_one_out", "low_rank_leave_one_out"]
