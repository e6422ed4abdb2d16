"""Steps of an input that may be its instrument's and not the plant's. Only an assay drawn afterwards can tell."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from softsensor.core.records import ModelRecord, PlantEvent
from softsensor.core.signals.detectors.jumps import Jump
from softsensor.core.signals.detectors.stops import Stop
from softsensor.core.signals.plant_events import is_rescaling
from softsensor.numerics.types import Floats

# A step that moves the estimate by less than this share of its usual error does no harm, whichever it was.
_LEAST_EFFECT = 0.75
# Once the product has followed so many steps of an input, a step up to this much larger is usual, as a set point's is.
_FOLLOWED_TO_BE_USUAL = 3
_USUAL_MARGIN = 1.5
# In spans of the input. A larger step is another tag or another unit, which no offset puts right.
_LARGEST_OFFSET = 4.0
# So many assays judge a step. They must miss by so many usual errors, and by only a share of that without it.
_ASSAYS_THAT_JUDGE = 3
_CLEAR_MISS = 3.0
_MISS_LEFT = 0.6
# An instrument's gain may have changed with its offset, so the level stays free to shift by this share of the effect.
_LEFT_IN_DOUBT = 0.3
# A declared change stands for the steps up to this many seconds after it, as a typed time is seldom exact.
_DECLARED_WITHIN = 3600.0
# The span of an input, from its 5% to its 95% quantile, in standard deviations.
_SPAN_IN_DEVIATIONS = 3.3


class Suspect(NamedTuple):
    seen_at: float
    shows_at: float  # by when the estimate has followed it
    input: str
    effect: float  # on the estimate
    step: Jump | None = None  # if it was measured, and is small enough to be an instrument's offset


def find_suspects(
    jumps: Iterable[Jump], events: Sequence[PlantEvent], model: ModelRecord, lag_range: float
) -> list[Suspect]:
    """The jumps that matter to the estimate, and the instrument changes that were declared with no size."""
    changes = [event for event in events if event.kind == "instrument_changed"]
    rescalings = [event for event in changes if is_rescaling(event)]
    steps = [jump for jump in jumps if not any(_is_near(jump, event, lag_range) for event in rescalings)]
    measured = set(steps)
    for event in changes:
        response = model.responses.get(event.input)
        is_seen = any(_is_near(jump, event, lag_range) for jump in steps)
        if response and response.span and not is_rescaling(event) and not is_seen:
            # With nothing seen, the instrument is taken to have moved by as much as the input usually varies.
            steps.append(Jump(event.start, event.input, (response.span[1] - response.span[0]) / _SPAN_IN_DEVIATIONS))
    suspects = []
    for step in sorted(steps):
        response = model.responses.get(step.input)
        if response and response.span and abs(response.gain * step.size) > _LEAST_EFFECT * (model.error or np.inf):
            may_be_an_offset = step in measured and abs(step.size) < _LARGEST_OFFSET * np.ptp(response.span)
            shows_at = step.at + response.dead_time + response.lag
            effect = response.gain * step.size
            suspects.append(Suspect(step.at, shows_at, step.input, effect, step if may_be_an_offset else None))
    return suspects


def usual_effects(suspects: Iterable[Suspect], drawn_at: Floats, errors: Floats) -> dict[str, float]:
    """For each input whose steps the product has been following, the effect up to which a step is usual.

    `errors` are the assays less their estimates. A step was followed if the next assay missed by little beside it.
    """
    followed = defaultdict(list)
    for suspect in suspects:
        later = np.flatnonzero(drawn_at >= suspect.shows_at)
        if len(later) and abs(errors[later[drawn_at[later].argmin()]]) < abs(suspect.effect) / 2:
            followed[suspect.input].append(abs(suspect.effect))
    return {
        name: _USUAL_MARGIN * sorted(effects)[-_FOLLOWED_TO_BE_USUAL]
        for name, effects in followed.items()
        if len(effects) >= _FOLLOWED_TO_BE_USUAL
    }


def unusual(suspects: Iterable[Suspect], usual: dict[str, float]) -> list[Suspect]:
    return [suspect for suspect in suspects if abs(suspect.effect) > usual.get(suspect.input, 0.0)]


def missed_steps(suspects: Iterable[Suspect], drawn_at: Floats, errors: Floats, usual_error: float) -> list[Suspect]:
    """The measured steps after which the assays clearly missed their estimates."""
    missed = []
    for row, group in _by_next_assay(suspects, drawn_at).items():
        if all(suspect.step for suspect in group) and _miss_from(row, drawn_at, errors) > _CLEAR_MISS * usual_error:
            missed += group
    return missed


def confirmed_offsets(
    missed: Iterable[Suspect], drawn_at: Floats, errors: Floats, errors_without: Floats
) -> list[Jump]:
    """The steps that are an instrument's: with them taken out of its readings, the assays no longer miss."""
    offsets = []
    for row, group in _by_next_assay(missed, drawn_at).items():
        if _miss_from(row, drawn_at, errors_without) < _MISS_LEFT * _miss_from(row, drawn_at, errors):
            offsets += steps_of(group)
    return offsets


def steps_of(suspects: Iterable[Suspect]) -> list[Jump]:
    return [suspect.step for suspect in suspects if suspect.step]


def _miss_from(row: int, drawn_at: Floats, errors: Floats) -> float:
    """The size of the errors of this assay and the next few together."""
    later = np.flatnonzero(drawn_at >= drawn_at[row])
    return float(np.linalg.norm(errors[later[np.argsort(drawn_at[later])[:_ASSAYS_THAT_JUDGE]]]))


def still_shifted(offsets: Sequence[Jump], events: Sequence[PlantEvent]) -> list[str]:
    """The inputs whose offsets have neither been undone by later ones, nor been followed by a declared change."""
    changes = [event for event in events if event.kind == "instrument_changed"]
    shifted = []
    for name in dict.fromkeys(offset.input for offset in offsets):
        declared_at = max((event.start for event in changes if event.input == name), default=-np.inf)
        sizes = [
            offset.size for offset in offsets if offset.input == name and offset.at > declared_at + _DECLARED_WITHIN
        ]
        if sizes and abs(sum(sizes)) > max(map(abs, sizes)) / 2:
            shifted.append(name)
    return shifted


def possible_shifts(suspects: Iterable[Suspect], drawn_at: Floats, offsets: Sequence[Jump] = ()) -> Floats:
    """(k, 2): the time and the size of each shift of the level that the assays can speak to."""
    shifts = []
    for row, group in _by_next_assay(suspects, drawn_at).items():
        effect = sum(suspect.effect for suspect in group)
        shifts.append((drawn_at[row], _LEFT_IN_DOUBT * effect if group[0].step in offsets else effect))
    return np.array(shifts).reshape(-1, 2)


def _by_next_assay(suspects: Iterable[Suspect], drawn_at: Floats) -> dict[int, list[Suspect]]:
    """Steps between the same two draws are judged together, so one that was soon undone comes to nothing."""
    order = np.argsort(drawn_at)
    groups = defaultdict(list)
    for suspect in suspects:
        if 0 < (place := int(drawn_at[order].searchsorted(suspect.shows_at))) < len(order):
            groups[int(order[place])].append(suspect)
    return groups


def unchecked_effects(
    suspects: Iterable[Suspect], last_drawn_at: float, stops: Sequence[Stop], times: Floats
) -> dict[str, Floats]:
    """For each input that has stepped since the last assay was drawn, the effect of that at each of the times."""
    effects: dict[str, Floats] = defaultdict(lambda: np.zeros(len(times)))
    for suspect in suspects:
        if suspect.shows_at > last_drawn_at:
            # After a stop the level is found afresh, so the steps before it no longer matter.
            next_stop = min((stop.start for stop in stops if stop.start >= suspect.seen_at), default=np.inf)
            effects[suspect.input] += np.where((times >= suspect.seen_at) & (times < next_stop), suspect.effect, 0)
    return dict(effects)


def _is_near(jump: Jump, event: PlantEvent, lag_range: float) -> bool:
    return jump.input == event.input and abs(jump.at - event.start) <= lag_range
