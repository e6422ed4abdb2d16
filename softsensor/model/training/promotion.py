"""Whether a retuned model may serve."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from softsensor.model.dataset import Dataset, TrainingOptions
from softsensor.model.hyperparameters import Hyperparameters
from softsensor.model.serving.hindcast import Hindcast, Workings
from softsensor.model.training.choice import with_inputs
from softsensor.numerics.types import Floats

# A challenger knows the plant as it is now, so it may be worse by as much as chance would explain.
TOLERANCE = 0.05
# Fewer errors cannot tell two models apart, and older ones say little about today.
FEWEST_COMPARED = 8
MOST_COMPARED = 150


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    error: float | None  # forward RMSE of the challenger and of the serving model, on the same assays
    serving_error: float | None
    gains: tuple[float, ...]  # of the challenger


class _Showing(NamedTuple):
    """How one model does on the assays."""

    misses: Floats
    held_back: set[int]
    gains: tuple[float, ...]
    wrong_signs: str


def challenge(
    challenger: Hyperparameters,
    serving: Hyperparameters | None,
    data: Dataset,
    options: TrainingOptions,
    serving_inputs: tuple[str, ...] = (),
    challenger_inputs: tuple[str, ...] = (),
    workings: Workings | None = None,
) -> Verdict:
    """A model's inputs are needed if it has only some of the options' inputs, or has them in another order."""

    def showing(model: Hyperparameters, inputs: tuple[str, ...]) -> _Showing:
        hindcast = Hindcast(model, with_inputs(data, options, inputs), workings)
        gains = tuple(hindcast.gains().tolist())
        wrong_signs = _wrong_signs(dict(zip(inputs, gains, strict=True)), options)
        return _Showing(hindcast.forward - data.values, set(hindcast.held), gains, wrong_signs)

    # The serving model goes first: the workings so far are its own, and the next refit will need the challenger's.
    of_serving = [showing(serving, serving_inputs or options.inputs)] if serving else []
    showings = [showing(challenger, challenger_inputs or options.inputs), *of_serving]
    misses = np.array([one.misses for one in showings])
    # A model gains nothing by holding back an assay that its rival explains.
    held_back_by_all = set.intersection(*(one.held_back for one in showings))
    misses[:, sorted(held_back_by_all)] = np.nan
    misses = misses[:, np.isfinite(misses).all(axis=0)][:, -MOST_COMPARED:]
    count = misses.shape[1]
    errors = np.sqrt((misses**2).sum(axis=1) / max(count, 1)).tolist()

    promote, grounds = _decide(challenger, serving, [one.wrong_signs for one in showings], errors, count)
    reason = f"It {'is fit to' if promote else 'does not'} serve: {grounds}."
    gains = showings[0].gains
    return Verdict(promote, reason, errors[0] if count else None, errors[1] if count and serving else None, gains)


def _decide(
    challenger: Hyperparameters,
    serving: Hyperparameters | None,
    wrong_signs: list[str],
    errors: list[float],
    count: int,
) -> tuple[bool, str]:
    if wrong := wrong_signs[0]:
        return False, f"{wrong}. Check expected_sign and the instrument, or move the input by hand for a while"
    figure = f"its error on the last {count} assays is {errors[0]:.3g}"
    if serving is None:
        grounds = "there is no model to compare it with"
        if count:
            grounds += f", and {figure}"
        return True, grounds
    if challenger == serving:
        return False, "the assays have not changed, so it is the same as the serving model, which stays"
    if wrong := wrong_signs[1]:
        return True, f"its gains have the expected signs, while in the old model {wrong}"
    if count < FEWEST_COMPARED:
        return False, f"a comparison needs {FEWEST_COMPARED} assays and there are {count}, so the old model stays"
    figure += f" and the old model's is {errors[1]:.3g}"
    if errors[0] > (1 + TOLERANCE) * errors[1]:
        return False, f"{figure}. That is worse by more than the {TOLERANCE:.0%} allowed, so the old model stays"
    return True, f"{figure}; up to {TOLERANCE:.0%} worse is allowed"


def _wrong_signs(gains: dict[str, float], options: TrainingOptions) -> str:
    return ", and ".join(
        f"the product {'falls' if sign > 0 else 'rises'} with {name} (gain {gains[name]:.3g}), "
        "against the expected sign"
        for name, sign in zip(options.inputs, options.signs, strict=True)
        if name in gains and sign * gains[name] < 0
    )
