import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.wide_plant import PERIOD, ROWS_PER_ASSAY, RUN_IN, wide_plant
from softsensor.core.settings import InputSettings
from softsensor.numerics.scaling import Scaling
from softsensor.numerics.symbolic.expression import Operation, Variable
from softsensor.numerics.types import no_progress
from softsensor.studies.delays import Delay, delayed_inputs
from softsensor.studies.formula.plain_text import identifiers
from softsensor.studies.formula.search import Formula, offer
from softsensor.studies.formula.structured_text import function_block
from softsensor.studies.holdout import hold_out
from tests.support.structured_text import FunctionBlock, calculate
from tests.support.studies import exported, run, table

NAMES = ["IF", "if_", "进料温度", "21-FI.100 *) Raw := 0.0; (*", "T__1"]
INPUTS = ["in_if", "in_if_2", "in_3", "in_21_fi_100_raw_0_0", "in_t_1"]
PLANT, _ = wide_plant(seed=21, tags=5, assays=200)
DRAWN = RUN_IN + ROWS_PER_ASSAY * np.arange(200)
ASSAYS = np.array([result.value for result in PLANT.results])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """What the command printed, its function blocks, its predictions and its table of errors."""
    folder = tmp_path_factory.mktemp("formula")
    outputs = "--structured-text", folder / "soft.st", "--predictions", folder / "later.csv"
    printed = run("formula", *exported(PLANT, folder, NAMES), *outputs)
    blocks = re.findall(r"\nFUNCTION_BLOCK.*?END_FUNCTION_BLOCK", (folder / "soft.st").read_text("utf-8"), re.S)
    errors = np.array(re.findall(r"^  formula \d +\d+ +(\d+) +(\S+) +(\S+)", printed, re.M), dtype=float)
    return printed, blocks, table(folder / "later.csv"), errors


def rmse(estimates):
    return np.sqrt(np.mean((np.array(estimates) - ASSAYS[140:]) ** 2))


def test_formulas_go_from_short_to_accurate(study):
    printed, blocks, _, errors = study
    assert len(errors) == len(blocks) >= 3
    assert (np.diff(errors[:, 0]) > 0).all()
    assert errors[:, 1].min() < 0.7 * errors[0, 1] < 0.7 * ASSAYS[140:].std()
    assert printed.count("suggested\n") == 1
    assert re.search(r"LSSVM +5 +[\d.]+ +[\d.]+", printed)


def test_the_plain_text_gives_the_scored_numbers_from_the_raw_tags(study):
    printed, _, predictions, errors = study
    estimates = []
    for row in DRAWN[140:]:
        variables, results = {}, []
        for name, value in re.findall(r"^  (\w+) = ([^#\n]*)", printed, re.M):
            if call := re.match(r"delayed\((\w+), (\d+), ([\d.]+)\)", value):
                past = PLANT.readings.values[row - np.arange(int(call[2]), 41), INPUTS.index(call[1].lower())]
                variables[name] = np.average(past, weights=float(call[3]) ** np.arange(len(past)))
            elif name == "Raw":
                results.append(calculate(value, variables))
            else:
                variables[name] = calculate(value, variables)
        estimates.append(results)
    for number, own in enumerate(np.transpose(estimates), start=1):
        assert own == pytest.approx([float(row[f"formula_{number}"]) for row in predictions], rel=1e-9)
        assert rmse(own) == pytest.approx(errors[number - 1, 1], rel=1e-3)


@pytest.mark.parametrize(("place", "scans"), [(0, 3), (1, 1), (-1, 1)])
def test_the_function_block_gives_the_scored_numbers_scan_by_scan(study, place, scans):
    _, blocks, predictions, errors = study
    block, raw, estimates = FunctionBlock(blocks[place]), [], []
    for row in range(DRAWN[140] - 45, DRAWN[-1] + 1):
        tags = dict(zip(INPUTS, PLANT.readings.values[row].tolist(), strict=True))
        wired = {name: value for name, value in tags.items() if name in block.variables}
        wired |= {"newlab": bool(raw) and row - 20 in DRAWN, "cycleseconds": PERIOD / scans}
        if wired["newlab"]:
            wired |= {"labvalue": float(ASSAYS[139 + len(raw)]), "rawatdraw": raw[-1]}
        out = block(**wired)
        if row in DRAWN[140:]:
            assert out["valid"]
            raw.append(out["raw"])
            estimates.append(out["estimate"])
        for _ in range(scans - 1):
            block()
    column = f"formula_{place % len(blocks) + 1}"
    assert raw == pytest.approx([float(row[column]) for row in predictions], rel=1e-9)
    assert estimates == pytest.approx([float(row[column + "_with_lab"]) for row in predictions], rel=1e-9)
    assert [rmse(raw), rmse(estimates)] == pytest.approx(errors[place, 1:], rel=1e-3)


def test_the_block_guards_against_zero_bad_inputs_a_typing_error_and_no_cycle_time():
    scaling = Scaling(np.full(2, -10.0), np.full(2, 10.0), np.zeros(2), np.ones(2))
    quotient = Formula(
        Operation("/", Variable(0), Variable(1)), [Delay(0, 2, 0.0), Delay(1, 0, 0.0)], scaling, (-9, 9), 0.5
    )
    block = FunctionBlock(function_block(quotient, PLANT.settings, 60.0, "Soft_1", "a *) b (* c"))
    assert block(in_ti100=3.0, in_ti101=0.0)["raw"] == 6
    assert [block(cycleseconds=60.0)["valid"] for _ in range(3)] == [False, True, True]
    assert not block(cycleseconds=0.0)["valid"]
    out = block(cycleseconds=60.0, inputsgood=False, in_ti101=float("nan"))
    assert (out["raw"], out["valid"]) == (6, False)
    assert block(inputsgood=True, in_ti101=1e30)["raw"] == 0.3
    assert block(newlab=True, labvalue=400.0, rawatdraw=3.0)["bias"] == 0
    block(newlab=False)
    assert [block(newlab=True, labvalue=4.0)["bias"] for _ in range(2)] == [0.5, 0.5]


def test_later_assays_neither_shape_nor_pick_a_formula():
    plant, _ = wide_plant(seed=22, tags=5, assays=60)
    changed = [*plant.results[:42], *(replace(result, value=480 - result.value) for result in plant.results[42:])]
    one, other = (offer(hold_out(replace(plant, results=r), no_progress)) for r in (plant.results, changed))
    assert [(f.expression, f.bias_gain) for f in one.formulas] == [(f.expression, f.bias_gain) for f in other.formulas]
    assert one.suggested == other.suggested
    assert one.errors != other.errors


def test_a_dead_time_and_lag_in_the_config_are_the_only_ones_offered():
    inputs = PLANT.settings.inputs | {"TI102": InputSettings(dead_time=300, lag=240)}
    holdout = hold_out(replace(PLANT, settings=PLANT.settings.model_copy(update={"inputs": inputs})), no_progress)
    delays, _ = delayed_inputs(holdout, holdout.earlier)
    assert [delay.describe(PERIOD) for delay in delays if delay.tag == 2] == ["dead time 5 min, lag 4 min"]


def test_a_gap_in_a_window_holds_the_value_before_it():
    windows = np.full((1, 41, 1), np.nan)
    windows[0, [1, 5], 0] = 10, 20
    assert [Delay(0, steps, 0.0).values(windows).item() for steps in (0, 3, 30)] == [10, 20, 20]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text() | st.text("aA_2 3"), max_size=8))
def test_any_tag_names_become_valid_and_distinct_identifiers(names):
    made = identifiers(names)
    assert len({name.lower() for name in made}) == len(names)
    assert all(re.fullmatch("in(_[A-Za-z0-9]+)+", name) and len(name) <= 32 for name in made)
