"""The alert rules, and that they and the manual name what the daemon really gives."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from softsensor.core.output.status import CAUSES
from softsensor.daemon.api.metrics import HELP
from tests.support.servers import program

TOP = Path(__file__).parents[2]
CASES = Path(__file__).with_name("alerts.yml")
RULES = yaml.safe_load((TOP / "deploy/prometheus/alerts.yml").read_text())["groups"][0]["rules"]


@pytest.mark.parametrize(
    "arguments", [("check", "config", TOP / "deploy/prometheus/prometheus.yml"), ("test", "rules", CASES)]
)
def test_promtool_passes(arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_has_an_action_and_a_case_in_which_it_fires():
    assert all(rule["annotations"]["action"] for rule in RULES)
    assert {rule["alert"] for rule in RULES} == set(re.findall(r'alertname="(\w+)"', CASES.read_text()))


def test_the_rules_name_real_metrics_and_causes():
    expressions = " ".join(rule["expr"] for rule in RULES)
    assert set(re.findall(r"softsensor_(\w+)", expressions)) < set(HELP)
    assert set("|".join(re.findall(r'cause=~?"(.*?)"', expressions)).split("|")) < set(CAUSES)


def test_the_manual_names_each_alert_and_metric():
    manual = (TOP / "docs/monitoring.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(SoftSensor\w+)`", manual, re.M)) == {rule["alert"] for rule in RULES}
    assert set(re.findall(r"^\| `([a-z_]+)[`{]", manual, re.M)) == set(HELP)
