from dataclasses import replace
from pathlib import Path

from softsensor.adapters.store.formats.sensor_file import dump_sensor, load_sensor
from softsensor.config import load
from tests.support import toy

PLANT = toy.plant(assays=50, seed=1)
SITE = Path(__file__).parents[4] / "config/site.toml"


def test_no_address_of_the_site_travels_with_a_sensor():
    settings = load(SITE).sensors["Lout"]
    assert "urn:plant" in settings.analyser.valid.node
    text = dump_sensor(replace(toy.trained(PLANT).engine.portable("toy", "UTC", True), settings=settings))
    assert "urn:plant" not in text
    loaded = load_sensor(text.encode(), "Lout.json").settings
    assert loaded.signals == settings.signals
    assert (loaded.analyser.dead_time, loaded.spec_by_grade) == (settings.analyser.dead_time, settings.spec_by_grade)
