from pathlib import Path

from softsensor.config import load
from softsensor.simulator import saving
from softsensor.simulator.analyser import AnalyserSettings
from softsensor.simulator.evaporator import DEFAULT_START
from softsensor.simulator.signals import Signals
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.backtest.scoring import score
from softsensor.studies.loading import Sources, load_plant

EXAMPLE = Path(__file__).parents[2] / "config/site.toml"


def test_the_site_with_every_kind_of_signal_can_run_and_beats_the_last_lab_value_on_simulated_history(tmp_path):
    load(EXAMPLE, live=True)
    saving.save_history(tmp_path, 10, 0, DEFAULT_START, signals=Signals(True, True, AnalyserSettings(), True))
    config = tmp_path / "site.toml"
    config.write_text(EXAMPLE.read_text(encoding="utf-8").replace("/var/lib/softsensor", "state"), encoding="utf-8")
    plant, _ = load_plant(
        Sources([tmp_path / "tags.csv", tmp_path / "Lin.csv"], [tmp_path / "assays.csv"], config), print
    )
    result = backtest(plant)
    scores = score(result)
    assert result.last_to_serve.inputs == ("T1", "T2", "F1", "Lin", "ratio")
    assert scores.ours < 0.6 * scores.last_lab
    assert scores.coverage > 0.75
