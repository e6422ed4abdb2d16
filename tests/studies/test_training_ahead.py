from dataclasses import replace

from threadpoolctl import threadpool_limits

from softsensor.core.lifecycle import retune
from softsensor.studies.backtest.replay import backtest
from tests.support import toy


def test_training_ahead_changes_nothing_but_where_the_work_is_done(monkeypatch):
    plant = toy.plant(assays=62)
    between_assays = plant.results[1].drawn_at - plant.results[0].drawn_at
    # With so few kept, assays retire at the later retunes.
    changes = {"retune_every": 8 * between_assays, "max_assays": 30}
    plant = replace(plant, settings=plant.settings.model_copy(update=changes))
    trained_here = []
    train = retune.train
    monkeypatch.setattr(retune, "train", lambda *arguments: trained_here.append(1) or train(*arguments))
    with threadpool_limits(1):
        ahead = backtest(plant, workers=2)
        assert len(trained_here) <= len(ahead.models) - 3
        alone = backtest(plant, workers=0)
    assert [replace(model, seconds=0) for model in ahead.models] == [
        replace(model, seconds=0) for model in alone.models
    ]
    assert [draw.assessment for draw in ahead.draws] == [draw.assessment for draw in alone.draws]
