"""L-BFGS without bounds (Nocedal and Wright, algorithms 7.4 and 7.5), on a fixed budget of evaluations.

SciPy has this method, but importing its optimisers adds 20 MB to a training process, and it overruns a budget.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from softsensor.numerics.types import Floats

# Takes a point, and gives its cost and the gradient there.
Differentiable = Callable[[Floats], tuple[float, Floats]]

# A step must gain this share of what the slope promises (Armijo's rule).
_LEAST_GAIN = 1e-4
# A step that fails is cut to between these shares of its length.
_SHORTEST_CUT = 0.1
_LONGEST_CUT = 0.5


class _Move(NamedTuple):
    step: Floats
    change: Floats  # of the gradient
    curvature: float  # their product


def descend(cost_of: Differentiable, start: Floats, evaluations: int, tolerance: float) -> Floats:
    """The lowest point found. The search ends early once a step gains less than the share `tolerance` of the cost."""
    point = start
    cost, gradient = cost_of(point)
    moves: list[_Move] = []
    step = _next_step(gradient, moves)
    for _ in range(evaluations - 1):
        slope = float(gradient @ step)
        if not slope < 0:
            break
        new_cost, new_gradient = cost_of(point + step)
        gain = cost - new_cost
        if not gain >= -_LEAST_GAIN * slope:
            # The lowest point of the parabola through both costs. It is NaN where the cost is.
            cut = slope / (2 * (gain + slope))
            step = step * np.fmin(np.fmax(cut, _SHORTEST_CUT), _LONGEST_CUT)
            continue
        change = new_gradient - gradient
        curvature = float(step @ change)
        point = point + step
        cost = new_cost
        gradient = new_gradient
        if gain <= tolerance * max(abs(cost), 1):
            break
        # Where the cost curves downwards, the move says nothing of how far its minimum is.
        if curvature > 0:
            moves.append(_Move(step, change, curvature))
        step = _next_step(gradient, moves)
    return point


def _next_step(gradient: Floats, moves: list[_Move]) -> Floats:
    """Newton's step for the curvature that the moves have shown. With none, it is downhill and of length 1."""
    if not moves:
        return -gradient / (float(np.linalg.norm(gradient)) or 1)
    step = -gradient
    shares = []
    for move in reversed(moves):
        shares.append(move.step @ step / move.curvature)
        step -= shares[-1] * move.change
    last = moves[-1]
    step *= last.curvature / (last.change @ last.change)
    for move, share in zip(moves, reversed(shares), strict=True):
        step += (share - move.change @ step / move.curvature) * move.step
    return step
