import pytest

from softsensor.config import load
from softsensor.config.loading import validate
from softsensor.errors import UserError
from tests.support import toy

SMALLEST = "[sensors.Lout.inputs.T1]\n"


def write(tmp_path, text):
    path = tmp_path / "plant.toml"
    path.write_text(text, encoding="utf-8")
    return path


def test_defaults_are_safe_and_paths_follow_the_file(tmp_path):
    config = load(write(tmp_path, "\ufeff" + SMALLEST + '[sensors.Lout.lab_files]\nfolder = "lab"'))
    sensor = config.sensors["Lout"]
    assert (config.http.host, sensor.sample_period, sensor.write_back) == ("127.0.0.1", 5, None)
    assert (config.state_dir, sensor.lab_files.folder) == (tmp_path / "state", tmp_path / "lab")


def test_every_error_is_listed_at_once_with_its_key_and_remedy(tmp_path):
    text = """
        timezone = "Mars/Olympus"
        colour = 1
        [http]
        host = "0.0.0.0"
        [sensors.Lout]
        sample_perod = "5s"
        lag_range = "two hours"
        retune_cron = "daily"
        tuner = "magic"
        inputs.T1 = { node = "T1", valid_range = [9, 1] }
        inputs.F1 = { uint = "t/h" }
    """
    with pytest.raises(UserError) as caught:
        load(write(tmp_path, text), live=True)
    faults = dict(line.strip().split(": ", 1) for line in str(caught.value).splitlines()[1:])
    expected = {
        "timezone": "Europe/Berlin",
        "colour": "unknown key; the keys here are state_dir",
        "opcua": "add an [opcua] table",
        "http": "set tls_certificate",
        "sensors.Lout.sample_perod": "did you mean sample_period?",
        "sensors.Lout.lag_range": '"30min"',
        "sensors.Lout.retune_cron": '"30 2 * * 1"',
        "sensors.Lout.tuner": "make it 'gep'",
        "sensors.Lout.inputs.T1.node": "is not a node id",
        "sensors.Lout.inputs.T1.valid_range": "write [low, high]",
        "sensors.Lout.inputs.F1.uint": "did you mean unit?",
        "sensors.Lout.inputs.F1.node": "softsensor browse",
    }
    assert faults.keys() == expected.keys()
    assert [key for key, words in expected.items() if words not in faults[key]] == []


def test_a_secret_typed_into_the_config_is_refused_and_not_repeated(tmp_path):
    text = '[influxdb]\nurl = "https://me:hunter2@db"\ntoken = "hunter2"\n' + SMALLEST
    with pytest.raises(UserError, match="token_") as caught:
        load(write(tmp_path, text))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [("a = ", "not valid TOML"), ("a = " + "[" * 5000, "not valid TOML"), ("", "sensors: this is required")],
)
def test_a_file_that_is_no_config_says_so(tmp_path, text, words):
    with pytest.raises(UserError, match=words):
        load(write(tmp_path, text))


@pytest.mark.parametrize(
    ("sensors", "words"),
    [
        ({"L": {"inputs": {"F1": {}, "r": {"expression": "F11 / 2"}}}}, "'F11', which is no input, tag or .* write F1"),
        ({"L": {"inputs": {"F1": {}}, "running": "pump"}}, "'pump', which is no input"),
        ({"L": {"inputs": {"F1": {}, "r": {"expression": "s"}, "s": {"expression": "r + F1"}}}}, "r from s from r"),
        ({"L": {"inputs": {"r": {"expression": "M"}}}, "M": {"inputs": {"r": {"expression": "L"}}}}, "L uses M uses L"),
        ({"L": {"inputs": {"F1": {}}, "tags": {"F1": {}}}}, "both inputs and tags"),
        ({"L": {"inputs": {"F1": {}, "r": {"expression": "F1", "node": "ns=2;i=1"}}}}, "calculated input has no node"),
        ({"L": {"inputs": {"F1": {}, "Lin": {"lab": True}}, "running": "Lin > 3"}}, "running rests on Lin"),
        ({"L": {"inputs": {"Lin": {"lab": True}}}}, "add a tag"),
    ],
)
def test_signals_that_cannot_be_worked_out_are_config_errors(sensors, words):
    with pytest.raises(UserError, match=words):
        validate({"sensors": sensors}, "the config")


def test_a_copy_of_the_settings_with_other_inputs_reads_those():
    settings = toy.settings({"d": {"expression": "a / b"}})
    assert (tuple(settings.read_tags), settings.calculation_order) == (("a", "b", "c"), ("d",))
    narrower = settings.model_copy(update={"inputs": {"a": settings.inputs["a"]}})
    assert (tuple(narrower.read_tags), narrower.calculation_order) == (("a",), ())
