"""A backtest as one page that needs no network."""

from collections import Counter
from dataclasses import asdict
from datetime import datetime
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from softsensor import __version__
from softsensor.core.times import rough_duration
from softsensor.studies.backtest.control_time import meaning
from softsensor.studies.backtest.driver import TRAINING_DELAY
from softsensor.studies.backtest.replay import Backtest
from softsensor.studies.backtest.scoring import Scores, verdict
from softsensor.studies.plant import Plant


def render_report(plant: Plant, result: Backtest, scores: Scores) -> str:
    pages = Environment(loader=PackageLoader("softsensor.studies.backtest"), autoescape=True, undefined=StrictUndefined)
    pages.filters |= {
        "number": _number,
        "duration": rough_duration,
        "meaning": meaning,
        "plant_time": lambda at: _plant_time(plant, at)[:16],
    }
    serving = result.last_to_serve or result.models[-1]
    draws = _draws(plant, result, scores)
    turnarounds = [lab.reported_at - lab.drawn_at for lab in plant.results if lab.reported_at is not None]
    return pages.get_template("report.html").render(
        version=__version__,
        plant=plant,
        settings=plant.settings,
        result=result,
        scores=scores,
        verdict=verdict(plant, result, scores),
        errors={"soft sensor": scores.ours, **scores.baselines},
        mean_residual=np.mean([draw["assay"] - draw["estimate"]["value"] for draw in draws if draw["estimate"]]),
        statuses=Counter(draw["status"] for draw in draws).most_common(),
        left_out=[draw for draw in draws if draw["state"] != "taken"],
        serving=serving,
        inputs=sorted(serving.responses.items(), key=lambda item: -item[1].weight),
        turnaround=float(np.median(turnarounds or [0])),
        training_delay=TRAINING_DELAY,
        charted={"unit": plant.settings.unit, "draws": draws, "convergence": serving.convergence},
        plotly=get_plotlyjs(),
    )


def _draws(plant: Plant, result: Backtest, scores: Scores) -> list[dict[str, Any]]:
    """Only the estimates that were scored, so that the charts show what the figures count."""
    rows = []
    for index, draw in enumerate(result.draws):
        estimate = draw.assessment.estimate if scores.scored[index] else None
        rows.append(
            {
                "at": draw.result.drawn_at,
                "time": _plant_time(plant, draw.result.drawn_at),
                "assay": draw.result.value,
                "estimate": estimate and {key: getattr(estimate, key) for key in ("value", "lower", "upper")},
                "status": draw.assessment.status.replace("_", " "),
                **asdict(result.outcomes[index]),
            }
        )
    return rows


def _plant_time(plant: Plant, at: float) -> str:
    return f"{datetime.fromtimestamp(at, plant.zone):%Y-%m-%d %H:%M:%S}"


def _number(value: float | None, digits: int = 4) -> str:
    if value is None or not np.isfinite(value):
        return "–"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"
