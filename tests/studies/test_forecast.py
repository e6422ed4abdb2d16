import re

import numpy as np
import pytest
from scipy.signal import lfilter

from softsensor.errors import UserError
from softsensor.studies.forecast.comparison import forecast, plan
from tests.support.studies import run, table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both = pytest.mark.parametrize("method", ["gep", "lssvm"])


def seasonal(count):
    months = np.arange(count)
    return 100 * np.exp(0.01 * months + 0.2 * np.sin(months * np.pi / 6) + 0.1 * (months % 12 == 3))


def written(folder, lines):
    path = folder / "series.csv"
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


@both
def test_it_carries_growth_and_season_past_the_values_it_has_seen(method):
    series = seasonal(120) * (1 + 0.005 * np.random.default_rng(0).standard_normal(120))
    result = forecast(series, method, plan(120, 24, None, None, None))
    assert result.values == pytest.approx(seasonal(144)[120:], rel=0.04)
    assert result.errors.any_start < 0.2 * result.naive.any_start


@both
def test_it_learns_a_non_linear_rule(method):
    series = [0.3]
    while len(series) < 103:
        series.append(3.9 * series[-1] * (1 - series[-1]))
    result = forecast(np.array(series[:100]), method, plan(100, 3, None, None, None))
    assert result.values == pytest.approx(series[100:], abs=0.01)


@both
def test_a_held_out_value_takes_no_part_in_its_forecast(method):
    series = lfilter([1], [1, -0.8], np.random.default_rng(1).standard_normal(60))
    high, higher = (forecast(np.append(series, last), method, plan(61, 1, 1, None, None)) for last in (50, 60))
    assert higher.errors.next_value - high.errors.next_value == pytest.approx(10)


@both
def test_a_long_forecast_does_not_explode(method):
    series = np.random.default_rng(2).standard_normal(40).cumsum()
    values = forecast(series, method, plan(40, 1000, None, None, None)).values
    assert np.abs(np.diff(values)).max() <= np.abs(np.diff(series)).max() + 1e-9


def test_the_naive_errors_of_a_straight_line():
    result = forecast(np.arange(30.0), "gep", plan(30, 2, 3, None, None))
    assert result.values == pytest.approx([30, 31])
    naive = result.naive
    assert [naive.next_value, naive.any_start, naive.from_split] == pytest.approx(np.sqrt([1, 11 / 5, 5 / 2]))


def test_the_command_reads_bare_numbers_and_writes_the_forecast(tmp_path):
    file = written(tmp_path, 300 * 0.9 ** np.arange(40))
    printed = run("forecast", file, "--method", "gep", "--horizon", 2, "--train", 20, "--output", tmp_path / "out.csv")
    assert "from a fit to the 20 before them" in printed
    expected = pytest.approx(300 * 0.9 ** np.array([40, 41]), rel=1e-4)
    assert [float(value) for value in re.findall(r"\+\d+ +(\S+)", printed)] == expected
    assert [float(row["forecast"]) for row in table(tmp_path / "out.csv")] == expected


def test_a_stretch_is_picked_by_its_times_and_a_gap_is_bridged(tmp_path):
    rows = [f"{1950 + year},{'' if year == 20 else value}" for year, value in enumerate(seasonal(60))]
    printed = run("forecast", written(tmp_path, ["year,cost", *rows]), "--from", 1955, "--until", 2004)
    assert printed.startswith("50 values, 1955 to 2004.\nMissing values")
    assert "nan" not in printed


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (seasonal(10), (), "has 10 values and 16 are needed"),
        ([4.5] * 40, (), "are all 4.5"),
        (seasonal(40), ("--method", "arima"), "no method 'arima'; choose gep or lssvm"),
        (seasonal(40), ("--horizon", 0), "--horizon 0 .* from 1 to 1000"),
        (seasonal(40), ("--holdout", 30), "--holdout 30 .* from 1 to 25"),
        (seasonal(40), ("--train", 90), "--train 90"),
        (seasonal(40), ("--lags", 30), "--lags 30"),
        (seasonal(40), ("--from", "May"), "no row 'May'"),
        (seasonal(40), ("--from", 30, "--until", 5), "no number in that part"),
    ],
)
def test_bad_input_gets_a_clear_error(values, options, message, tmp_path):
    with pytest.raises(UserError, match=message):
        run("forecast", written(tmp_path, values), *options)
