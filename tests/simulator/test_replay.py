from collections import Counter

import numpy as np
import pytest

from softsensor.core.records import LabResult
from softsensor.core.settings import SensorSettings
from softsensor.core.signals.readings import TagSeries
from softsensor.errors import UserError
from softsensor.simulator.lab_display import LabDisplay
from softsensor.simulator.sources import Replay, read_replay

TIMES = 600 * np.arange(100.0)
TAGS = {"flow": TagSeries(TIMES, np.arange(100.0))}


@pytest.mark.parametrize("rows_between_assays", [1, 3, 12])
def test_results_reported_in_batches_are_each_shown_for_several_polls(rows_between_assays):
    draws = TIMES[::rows_between_assays].tolist()
    results = [LabResult(at, float(number), (at // 18_000 + 1) * 18_000) for number, at in enumerate(draws)]
    replay = Replay(TAGS, results, {})
    display, polls = LabDisplay(replay.result_hold), Counter()
    for at in np.arange(0, 2 * replay.end, SensorSettings(**replay.settings).sample_period):
        display.advance(at, replay.advance(at)[1])
        polls[display.drawn_at, display.value] += 1
        assert not any(result.value == display.value and result.reported_at > at for result in results)
    assert all(polls[result.drawn_at, result.value] >= 3 for result in results)


def test_settings_come_from_the_rows_and_the_assays():
    replay = Replay(TAGS, [LabResult(at, 1.0) for at in TIMES[::12]], {"flow": "t/h"})
    settings = SensorSettings(**replay.settings)
    assert (settings.sample_period, settings.lag_range, settings.retune_every) == (600, 40 * 600, 20 * 7200)
    assert settings.inputs["flow"].unit == "t/h"


def test_what_cannot_be_replayed_is_explained(tmp_path):
    with pytest.raises(UserError, match=r"has no tags\.csv"):
        read_replay(tmp_path)
    with pytest.raises(UserError, match="two assays"):
        Replay(TAGS, [], {})
    with pytest.raises(UserError, match="start within"):
        Replay(TAGS, [LabResult(0, 1), LabResult(600, 2)], {}, start=1e6)
