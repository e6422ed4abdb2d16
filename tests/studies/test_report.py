from dataclasses import replace

import pytest

from softsensor.core.settings import SensorSettings
from softsensor.studies.backtest.replay import backtest
from softsensor.studies.backtest.report import render_report
from softsensor.studies.backtest.scoring import score
from tests.support import toy
from tests.support.browser import chromium

NAME, UNIT = "</script><img src=x onerror=alert(1)>", "<b>g</b> &amp; %{x}"


@pytest.fixture(scope="module")
def study():
    plant = toy.plant(assays=40)
    results = list(plant.results)
    results[30] = replace(results[30], value=10 * results[30].value)
    settings = SensorSettings.model_validate(toy.TABLE | {"unit": UNIT, "inputs": {NAME: {}, "b": {}, "c": {}}})
    plant = replace(plant, sensor=NAME, settings=settings, results=results)
    result = backtest(plant)
    return plant, result, score(result)


def test_the_page_shows_the_backtest_with_no_network_and_names_stay_text(study, tmp_path):
    plant, result, scores = study
    file = tmp_path / "report.html"
    file.write_text(render_report(*study), encoding="utf-8")
    faults = []
    with chromium() as browser:
        page = browser.new_page(offline=True)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
        page.goto(file.as_uri())
        page.wait_for_selector("#convergence .scatterlayer path", state="attached")
        assert (faults, page.locator("img").count()) == ([], 0)
        assert page.inner_text("h1") == f"Backtest of {NAME}"
        assert page.inner_text("#verdict") == scores.conclusion()
        assert page.text_content("#trend .ytitle") == f"Product, {UNIT}"
        assert all(f"{error:.4g}" in page.inner_text("#errors") for error in (scores.ours, scores.last_lab))
        assert NAME in page.inner_text("#inputs")
        assert page.locator("#retunes tr").count() == 1 + len(result.models)
        assert page.locator("#trend .scatterlayer .point").count() == len(plant.results)
        assert page.locator("#parity .scatterlayer .point").count() == scores.scored.sum()
        traces = page.evaluate("Object.fromEntries(document.getElementById('trend').data.map(t => [t.name, t.y]))")
        top = page.evaluate("document.getElementById('trend').layout.yaxis.range[1]")
    assert max(traces["Assay"]) < top < plant.results[30].value / 2
    assert traces["Held back"] == [plant.results[30].value]
    estimates = [draw.assessment.estimate.value for draw in result.draws if draw.assessment.estimate]
    assert [value for value in traces["Estimate"] if value is not None] == estimates


def test_tags_that_do_not_predict_are_said_not_to(study):
    plant, result, scores = study
    useless = replace(scores, taken=replace(scores.taken, assays_alone=0))
    assert 'class="doubt">These tags do not predict' in render_report(plant, result, useless)
