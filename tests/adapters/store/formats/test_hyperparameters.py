"""A model comes back from its stored form whole, or is refused."""

import copy
import json
import sqlite3
import tarfile
import zlib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from softsensor.adapters.store.formats.hyperparameters import from_stored, to_stored
from softsensor.errors import UserError
from softsensor.model import Dataset, Hindcast, fit, train
from softsensor.model.features.draw_times import DrawTimeError
from softsensor.numerics.cholesky import Cholesky
from tests.model.plants import STEP, options, plant, trained
from tests.support.released_store import FOLDER

# What release 0.1.0 makes of its own store: value, lower, upper and bias for four windows, and the gains.
# The third interval is without the factor of 1.085 that 0.1.0 added for an overdue assay.
RELEASED_ESTIMATES = [
    (258.6733277, 251.5939, 265.7527, -2.5925763),
    (228.7978069, 221.5276, 236.0680, -2.4685061),
    (248.6333048, 237.4752, 259.7915, -1.2384628),
    (240.2208561, 227.2101, 253.2316, -2.4110119),
]
RELEASED_GAINS = [0.8971825, -0.4478239, 1.0756524, 0.1579189, 3.5977567]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The model of the released store, and its assays, read without the product's help."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(FOLDER / "0.1.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "records.db")) as database:
        (record,) = database.execute("SELECT json FROM models").fetchone()
        query = "SELECT drawn_at, reported_at, value, cells FROM assays JOIN windows USING (sensor, id) ORDER BY 2"
        *columns, cells = zip(*database.execute(query), strict=True)
    windows = np.array([np.frombuffer(zlib.decompress(one), "<f8").reshape(41, 5) for one in cells])
    data = Dataset(*map(np.array, columns), windows, np.zeros(len(cells), dtype=bool), np.zeros(0), 180.0)
    return json.loads(record)["recipe"], data


def through_text(hyperparameters):
    return json.loads(json.dumps(to_stored(hyperparameters), allow_nan=False, sort_keys=True, indent=1))


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"kernel": "rbf"},
        {"signs": (-1, 0, 0), "dead_times": (None, STEP, None), "lags": (0, None, None)},
    ],
)
def test_every_field_comes_back(settings):
    model = train(plant()[:30], options(**settings)).hyperparameters
    error = DrawTimeError(np.random.default_rng(0).normal(size=(3, 41)), reach=6)
    for one in (model, replace(model, units=replace(model.units, draw_time_error=error))):
        assert from_stored(through_text(one)) == one
    assert from_stored(through_text(one)) != model


def test_a_released_model_predicts_what_it_did(released):
    stored, data = released
    fitted = fit(from_stored(stored), data)
    windows = data.windows[[0, 8, 16, 16]]
    windows[3, :, 2] = np.nan
    found = fitted.predict_many(windows, data.drawn_at[-1] + 3600 * np.array([0, 1, 30, 1]))
    value, lower, upper, bias = np.transpose(RELEASED_ESTIMATES)
    # Release 0.1.0 left out members with under 0.5% of the weight. The lab's noise is 1.5.
    assert np.array([found.value, found.bias]) == pytest.approx(np.array([value, bias]), abs=0.01)
    assert np.array([found.lower, found.upper]) == pytest.approx(np.array([lower, upper]), abs=0.02)
    assert Hindcast(from_stored(stored), data).gains() == pytest.approx(RELEASED_GAINS, abs=1e-5)


def test_a_released_model_can_be_stored_again(released):
    model = from_stored(released[0])
    assert from_stored(through_text(model)) == model


def test_loading_does_not_depend_on_the_solver(released, monkeypatch):
    stored = [released[0], through_text(trained())]
    monkeypatch.delattr(Cholesky, "of")
    assert [len(from_stored(one).dynamics) for one in stored] == [5, 3]


def numbers_in(node):
    """The container and key of every number, but of only the first in each list."""
    keys = list(node) if isinstance(node, dict) else range(len(node))
    for key in keys:
        if isinstance(node[key], dict | list):
            yield from numbers_in(node[key])
        elif isinstance(node[key], float) and (isinstance(node, dict) or key == 0):
            yield node, key


def test_the_least_change_of_any_number_is_noticed():
    stored = through_text(trained())
    places = list(numbers_in(stored))
    assert len(places) > 50
    for node, key in places:
        original = node[key]
        node[key] = float(np.nextafter(original, np.inf))
        with pytest.raises(UserError, match=r"damaged \(its checksum.*restore a backup, or retrain"):
            from_stored(stored)
        node[key] = original


def test_a_released_model_with_a_number_that_is_not_finite_is_refused(released):
    stored = copy.deepcopy(released[0])
    for node, key in numbers_in(stored):
        original = node[key]
        node[key] = np.nan
        with pytest.raises(UserError, match="damaged"):
            from_stored(stored)
        node[key] = original


@pytest.mark.parametrize(
    "damage",
    [
        lambda table: table["members"][0].update(sigma=0.0),
        lambda table: [member.update(radial=None) for member in table["members"]],
        lambda table: table["members"][0]["radial"]["bank"]["weights"].pop(),
        lambda table: table["members"][1]["linear"]["centres"][0].pop(),
        lambda table: table["members"][0]["pinned"][2].pop(),
        lambda table: table["members"].pop(),
        lambda table: table["units"].update(spread=-1.0),
        lambda table: table["units"]["inputs"].update(per_unit="many"),
        lambda table: table["units"]["inputs"]["centres"].pop(),
        lambda table: table["region"]["focus"].pop(),
        lambda table: table.update(members=[]),
        lambda table: table.update(format=2),
        lambda table: table.pop("dynamics"),
        lambda table: table.clear(),
    ],
)
def test_a_released_model_whose_parts_do_not_fit_is_refused(released, damage):
    stored = copy.deepcopy(released[0])
    damage(stored)
    with pytest.raises(UserError, match=r"damaged \(.+\); restore a backup, or retrain"):
        from_stored(stored)


def test_a_newer_format_is_refused():
    with pytest.raises(UserError, match=r"format 3 .* upgrade softsensor"):
        from_stored(through_text(trained()) | {"format": 3})
