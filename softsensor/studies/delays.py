"""The delayed inputs that a study may choose from: each is one tag after a dead time and a first-order lag."""

from dataclasses import dataclass

import numpy as np

from softsensor.core.settings import InputSettings
from softsensor.core.times import rough_duration
from softsensor.errors import UserError
from softsensor.model import WINDOW_STEPS
from softsensor.model.features.lags import geometric_weights
from softsensor.numerics.scaling import standardised
from softsensor.numerics.selection.shortlist import Candidates
from softsensor.numerics.types import Floats, Ints
from softsensor.studies.holdout import Holdout

# Lags in steps, each with the spacing of its dead times: a long lag blurs a small shift.
_LAGS = {0: 1, 1: 1, 2: 2, 4: 2, 8: 4, 16: 8, 40: 16}
# In log-likelihood. It keeps the present value unless the assays clearly ask for an earlier one.
_DELAY_COST = 2.5
# A tag that is missing at more of the assays than this cannot be relied on.
_MOST_MISSING = 0.5
# In log-likelihood, for the logarithm of the number of tags to choose from. It is twice what independent normal errors
# call for: a plant's are neither, and would let chance tags through.
_CHOICE_COST = 2.0
# A decay is printed, so it has few digits.
_DECAY_DECIMALS = 3


@dataclass(frozen=True)
class Delay:
    """A weighted mean of a tag's window, whose row 0 is the present value and row k the mean of the k-th step back."""

    tag: int
    dead_steps: int
    decay: float  # each row weighs this much of the row before it; 0 for no lag

    def weights(self) -> Floats:
        return geometric_weights(self.dead_steps, self.decay)

    def values(self, windows: Floats) -> Floats:
        return _carried_forward(windows[:, :, self.tag]) @ self.weights()

    def describe(self, step: float) -> str:
        parts = []
        if self.dead_steps:
            parts.append(f"dead time {rough_duration(self.dead_steps * step)}")
        if self.decay:
            parts.append(f"lag {rough_duration(-step / np.log(self.decay))}")
        return ", ".join(parts) or "present value"


def _carried_forward(windows: Floats) -> Floats:
    """Fills a gap with the last good value, as a control system does. The oldest one stands for the time before."""
    filled = windows.copy()
    for rows in (filled[:, ::-1], filled):
        for row in range(1, rows.shape[1]):
            np.copyto(rows[:, row], rows[:, row - 1], where=np.isnan(rows[:, row]))
    return filled


def delayed_inputs(holdout: Holdout, rows: Ints) -> tuple[list[Delay], Candidates]:
    """Every delay of every tag that varies at these assays."""
    windows = _carried_forward(holdout.data.windows[rows])
    delays, columns = [], []
    for tag, settings in enumerate(holdout.settings.inputs.values()):
        if np.isnan(windows[:, 0, tag]).mean() <= _MOST_MISSING:
            offered = _offered(tag, settings, holdout.data.step)
            scaled = standardised(windows[:, :, tag] @ np.array([delay.weights() for delay in offered]).T)
            varies = np.flatnonzero(scaled.any(axis=0))
            delays += [offered[column] for column in varies]
            columns.append(scaled[:, varies])
    if not delays:
        raise UserError("every tag is constant or mostly missing at the earlier assays; export tags that move")
    tags = np.array([delay.tag for delay in delays])
    costs = np.array([_DELAY_COST if delay.dead_steps or delay.decay else 0.0 for delay in delays])
    tag_cost = 1 + _CHOICE_COST * float(np.log(len(set(tags))))
    return delays, Candidates(np.hstack(columns), tags, costs, tag_cost)


def _offered(tag: int, settings: InputSettings, step: float) -> list[Delay]:
    """A dead time or lag in the config is the only one offered."""
    lags = _LAGS if settings.lag is None else {settings.lag / step: 1}
    offered = []
    for lag, spacing in lags.items():
        decay = round(float(np.exp(-1 / lag)), _DECAY_DECIMALS) if lag else 0.0
        if settings.dead_time is None:
            # The window must have room for the lag behind the dead time.
            longest = max(WINDOW_STEPS - int(lag), 0)
            offered += [Delay(tag, dead_steps, decay) for dead_steps in range(0, longest + 1, spacing)]
        else:
            offered.append(Delay(tag, round(settings.dead_time / step), decay))
    return offered
