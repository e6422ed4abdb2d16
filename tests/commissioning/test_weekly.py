"""The weekly report, with no daemon."""

import json
import re
from dataclasses import replace

import pytest
import tomli_w

from softsensor.core.records import Status
from softsensor.core.signals.words import number_of
from softsensor.errors import UserError
from tests.support.stored import DAY, INPUTS, T0, open_store, sample
from tests.support.studies import run

ODD = "<img src=x onerror=alert(1)>"
HOURS = 14 * 24


def published(hour):
    """The first week is faultless at 240. The second has a stop, a shed day, and a day off spec; the rest is at 233."""
    at, day = T0 + 3600 * hour, (hour - 1) // 24
    if day == 8:
        return sample(at, None, status=Status.OUT_OF_SERVICE, reason="the plant is not running")
    if day == 9:
        return sample(at, 233.0, status=Status.UNCERTAIN, reason=f"{ODD} is frozen")
    if day == 10:
        off = sample(at, 225.0)
        return replace(off, prediction=replace(off.prediction, off_spec=0.9))
    return sample(at, 240.0 if day < 7 else 233.0)


@pytest.fixture
def config(tmp_path):
    table = {"sample_period": "1h", "spec": [230, 250], "inputs": {name: {} for name in INPUTS}}
    path = tmp_path / "softsensor.toml"
    path.write_text(tomli_w.dumps({"state_dir": "state", "simulated": True, "sensors": {"Lout": table, "new": table}}))
    with open_store(tmp_path / "state", simulated=True) as store:
        store.samples.append([published(hour) for hour in range(HOURS + 1) if not 300 < hour < 312])
    return path


def test_the_figures_are_those_of_the_week(config):
    week, new = json.loads(run("report", "--all", "--config", config, "--json"))
    assert week["ok_for_control"] == pytest.approx((6 * 24 - 24 - 12) / (6 * 24))
    assert week["on_spec"] == pytest.approx(1 - 0.9 * 24 / (6 * 24 - 12))
    assert week["giveaway"] == pytest.approx(3)
    assert list(week["shed_seconds"].values()) == [DAY, DAY / 2]
    assert all(words in " ".join(week["attention"]) for words in ("in control 75%", "off spec 16%", "No assay"))
    assert new["attention"] == ["Nothing was published in this period. Check that the daemon runs."]


def test_the_page_has_the_period_before_and_needs_nothing_else(config, tmp_path):
    run("report", "--all", "--html", tmp_path / "week.html", "--config", config)
    page = (tmp_path / "week.html").read_text()
    assert re.search(r"75\.0% <span[^>]*>\(100\.0%\)", page)
    assert re.search(r">3 <span[^>]*>\(10\)", page)
    assert "&lt;img src=x" in page
    assert not re.search(r"<img|<script|<link|https?:", page)


def test_the_config_is_never_overwritten(config):
    with pytest.raises(UserError, match="would be overwritten"):
        run("report", "--all", "--html", config, "--config", config)


def test_each_grade_is_judged_by_its_own_limits(tmp_path):
    specs = {"A": [230, 250], "B": {"high": 270}}
    table = {"sample_period": "1h", "grade": {}, "spec_by_grade": specs, "inputs": {"F1": {}}}
    config = tmp_path / "softsensor.toml"
    config.write_text(tomli_w.dumps({"state_dir": "state", "simulated": True, "sensors": {"Lout": table}}))
    made = [("A", 234.0)] * 11 + [("B", 268.0)] * 10 + [("B", 275.0)] * 5 + [("C", 300.0)] * 5
    with open_store(tmp_path / "state", simulated=True) as store:
        store.samples.append(
            [
                sample(T0 + 3600 * hour, value, [1.0, number_of(grade)], inputs=("F1", "grade"))
                for hour, (grade, value) in enumerate(made)
            ]
        )
    [week] = json.loads(run("report", "--html", tmp_path / "week.html", "--config", config, "--json"))
    assert (week["on_spec"], week["giveaway"]) == pytest.approx((20 / 25, (4 + 2) / 2))
