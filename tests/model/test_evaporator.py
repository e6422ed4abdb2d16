"""The paper's figure, on the simulated evaporator through the engine."""

from zoneinfo import ZoneInfo

import numpy as np

from softsensor.core.settings import SensorSettings
from softsensor.core.signals.alignment import align
from softsensor.simulator.evaporator import RUNNING_FEED, TAGS, history
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.plant import Plant


def test_it_beats_the_papers_figure_and_finds_the_steam_gain():
    past = history(25, seed=3)
    inputs = {name: {"expected_sign": tag.sign} for name, tag in TAGS.items()}
    running = {"input": "F1", "above": RUNNING_FEED}
    settings = SensorSettings(inputs=inputs, running=running, sample_period="1min", retune_every="5d")
    result = backtest(Plant("Lout", settings, align(list(past.tags.values())), past.assays, ZoneInfo("UTC")))
    pairs = [(draw.assessment.estimate.value, draw.result.value) for draw in result.draws if draw.assessment.estimate]
    estimates, assays = np.array(pairs).T
    shares = abs(estimates / assays - 1)
    assert len(shares) > 100
    assert np.mean(shares <= 0.08) > 0.92
    assert shares.max() <= 0.12
    assert np.sqrt(np.mean((estimates - assays) ** 2)) < assays.std() / 3
    assert 2.8 < result.models[-1].responses["F2"].gain < 3.6
