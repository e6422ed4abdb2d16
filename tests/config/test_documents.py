import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from softsensor.config import Config, load
from softsensor.config.keys import inner_tables
from softsensor.config.reference import reference
from softsensor.config.writing import commented

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / "config/evaporator.toml").read_text(encoding="utf-8")


def loaded(folder, text, live=False):
    (folder / "plant.toml").write_text(text, encoding="utf-8")
    return load(folder / "plant.toml", live)


def switched_on(text):
    return re.sub(r"^# (?=\w+ = |\[)", "", text, flags=re.MULTILINE)


def every_field(table=Config):
    yield from table.model_fields.items()
    for _, _, inner in inner_tables(table):
        yield from every_field(inner)


def test_the_reference_is_current():
    remedy = "run: python -m softsensor.config.reference > docs/config.md"
    assert (ROOT / "docs/config.md").read_text(encoding="utf-8") == reference() + "\n", remedy


def test_every_key_is_explained_in_the_reference():
    page = reference()
    assert [key for key, field in every_field() if not field.description or field.description not in page] == []


def test_the_example_can_run_as_it_is_and_with_its_commented_keys(tmp_path):
    assert list(loaded(tmp_path, EXAMPLE, live=True).sensors["Lout"].inputs) == ["T1", "F1", "Lin", "T2", "F2"]
    full = loaded(tmp_path, switched_on(EXAMPLE), live=True)
    assert all([full.influxdb, full.http.tls_key, full.sensors["Lout"].write_back, full.sensors["Lout"].assay_nodes])


def test_the_examples_in_a_written_config_are_valid(tmp_path):
    bare = Config.model_validate({"sensors": {"product": {"inputs": {"T1": {}, "F1": {}}}}})
    full = loaded(tmp_path, switched_on(commented(bare, tmp_path)), live=True)
    assert all([full.influxdb, full.opcua.user, full.sensors["product"].write_back])


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_a_written_config_reads_back_the_same_from_any_folder(tmp_path, folder):
    extra = '[sensors.Lout.assay_influxdb]\nmeasurement = "lab"\ntags = { "sample point" = "out" }\n'
    config = loaded(tmp_path, switched_on(EXAMPLE) + extra + '[sensors.Lout.control]\nramp = "250ms"\n')
    (tmp_path / folder).mkdir(exist_ok=True)
    assert loaded(tmp_path / folder, commented(config, tmp_path / folder)).model_dump() == config.model_dump()


names = st.text(min_size=1, max_size=12).filter(lambda name: name.isprintable() and name == name.strip())


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(name=names, text=st.text(max_size=12), seconds=st.integers(1, 10**8), scale=st.floats(-1e30, 1e30))
def test_any_name_text_or_number_stays_itself(tmp_path_factory, name, text, seconds, scale):
    folder = tmp_path_factory.getbasetemp()
    sensor = {"lag_range": seconds / 100, "inputs": {name: {"column": text, "scale": scale}}}
    config = Config.model_validate({"state_dir": folder / "state", "sensors": {'a.b "c"': sensor}})
    assert loaded(folder, commented(config, folder)).model_dump() == config.model_dump()
