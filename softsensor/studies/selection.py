"""Ranks a wide export's tags, names the few to wire up, and scores them on later assays."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from softsensor.core.output.scores import rmse
from softsensor.core.settings import MAX_INPUTS
from softsensor.numerics.scaling import standardised
from softsensor.numerics.selection.annealed import choose
from softsensor.numerics.selection.shortlist import shortlist
from softsensor.numerics.types import Progress, no_progress, stage
from softsensor.studies.delays import Delay, delayed_inputs
from softsensor.studies.holdout import Holdout

# The latest so many assays rank the tags. More would take time, and seldom change the choice.
_MOST_ROWS = 500
# A tag that follows a chosen one this closely could stand in for it.
_ALIKE = 0.9


@dataclass(frozen=True)
class RankedTag:
    tag: int
    delay: Delay
    alone: float  # the share of the assays' movement that it explains with no other tag
    loss: float | None  # the share by which the error grows without it; None if it is not chosen
    like: int | None  # the chosen tag that it moves with


@dataclass(frozen=True)
class Ranking:
    tags: list[RankedTag]  # chosen ones first; a constant or mostly missing tag is left out
    C: float
    sigma: float

    @property
    def chosen(self) -> list[int]:
        return [ranked.tag for ranked in self.tags if ranked.loss is not None]


def rank(holdout: Holdout, seed: int = 0, progress: Progress = no_progress, kept: Collection[str] = ()) -> Ranking:
    """Sees only the earlier assays. The `kept` tags count as chosen, whatever they add."""
    rows = holdout.earlier[-_MOST_ROWS:]
    delays, candidates = delayed_inputs(holdout, rows)
    y = standardised(holdout.data.values[rows])
    listed = shortlist(candidates, y, stage(progress, 0, 0.2, "shortlisting"))
    few = listed.columns()
    trusted = len(listed.columns(listed.sound))
    rng = np.random.default_rng(seed)
    choice = choose(candidates[few], y, trusted, rng, drifts=True, progress=stage(progress, 0.2, 1, "annealing"))
    chosen = few[choice.columns]
    # A chosen tag is shown by its first chosen column, and any other by its best.
    shown: dict[int, int] = {}
    for column in [*chosen.tolist(), *np.argsort(-listed.alone, kind="stable").tolist()]:
        shown.setdefault(delays[column].tag, column)
    likeness = np.abs(candidates.x[:, chosen].T @ candidates.x) / len(rows)
    losses = {tag: 0.0 for tag, name in enumerate(holdout.settings.inputs) if name in kept} | choice.losses
    ranked = []
    for tag, column in shown.items():
        own = candidates.inputs == tag
        closeness = likeness[:, own].max(axis=1, initial=0)
        is_alike = tag not in losses and closeness.max(initial=0) >= _ALIKE
        like = delays[chosen[closeness.argmax()]].tag if is_alike else None
        ranked.append(RankedTag(tag, delays[column], float(listed.alone[own].max()), losses.get(tag), like))
    ranked.sort(key=lambda tag: np.inf if tag.loss is None else -tag.loss)
    return Ranking(ranked, choice.C, choice.sigma)


@dataclass(frozen=True)
class LaterErrors:
    """RMSE on the later assays, each estimated from the tags and the assays reported by its draw."""

    chosen: float | None
    rivals: float
    rival_count: int  # every tag that moves, or as many of the best as a sensor takes
    last_lab: float


def later_errors(holdout: Holdout, ranking: Ranking, progress: Progress = no_progress) -> LaterErrors:
    assays = holdout.data.values[holdout.later]

    def error(tags: list[int], progress: Progress) -> float:
        return rmse(holdout.with_inputs(sorted(tags)).lssvm(progress).corrected - assays)

    rivals = [ranked.tag for ranked in ranking.tags[:MAX_INPUTS]]
    return LaterErrors(
        chosen=error(ranking.chosen, stage(progress, 0, 0.3, "scoring the chosen tags")) if ranking.chosen else None,
        rivals=error(rivals, stage(progress, 0.3, 1, "scoring all tags")),
        rival_count=len(rivals),
        last_lab=rmse(holdout.last_lab_values() - assays),
    )
